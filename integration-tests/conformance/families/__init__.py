"""Each module here is a family of cases, which its function `cases()` yields."""
