package dev.tosail.internal.compiler.samples;

import dev.tosail.internal.compiler.samples.CsvText.Row;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the numbers of one table, which has decimal points or decimal commas, but not both. */
final class CsvNumbers {
  private static final Pattern NUMBER =
      Pattern.compile("[-+]?(?=[.,]?\\d)\\d*([.,])?\\d*(?:[eE][-+]?\\d+)?");
  private static final Pattern INFINITY = Pattern.compile("(?i)[-+]?inf(inity)?");
  private static final Pattern THOUSANDS = Pattern.compile("[-+]?[1-9]\\d{0,2}[.,]\\d{3}");
  private static final String REMEDY =
      "Save it with commas between the columns, decimal points, and no marks between thousands";

  private final CsvText text;
  private final CsvLayout layout;
  private @Nullable Cell firstWithAMark;
  private boolean mayAllBeThousands = true;

  private record Cell(Row row, int column, String mark) {}

  CsvNumbers(CsvText text, CsvLayout layout) {
    this.text = text;
    this.layout = layout;
  }

  double at(Row row, int column) {
    String cell = row.cell(column).replace('\u2212', '-');
    Matcher number = NUMBER.matcher(cell);
    if (!number.matches()) {
      if (INFINITY.matcher(cell).matches()) {
        return cell.startsWith("-") ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
      }
      throw text.error(
          row,
          cell.isEmpty()
              ? layout.name(column) + " is empty"
              : quote(row, column) + ", which is no plain number",
          "Remove the line, or write a number such as -1234.5 there");
    }
    String mark = number.group(1);
    if (mark != null) {
      if (firstWithAMark == null) {
        firstWithAMark = new Cell(row, column, mark);
      } else if (!firstWithAMark.mark.equals(mark)) {
        throw text.error(
            row,
            "%s, but in line %d %s"
                .formatted(
                    quote(row, column),
                    firstWithAMark.row.line(),
                    quote(firstWithAMark.row, firstWithAMark.column)),
            REMEDY);
      }
      mayAllBeThousands = mayAllBeThousands && THOUSANDS.matcher(cell).matches();
    }
    return Double.parseDouble(cell.replace(',', '.'));
  }

  /** Fails if no number so far has shown that its mark is a decimal one. */
  void requireNoDoubt() {
    if (firstWithAMark != null
        && mayAllBeThousands
        && (firstWithAMark.mark.equals(",") || text.hasSemicolons())) {
      throw text.error(
          firstWithAMark.row,
          quote(firstWithAMark.row, firstWithAMark.column)
              + ", and it is ambiguous whether that marks decimals or thousands",
          REMEDY);
    }
  }

  private String quote(Row row, int column) {
    return layout.name(column) + " is '" + row.cell(column) + "'";
  }
}
