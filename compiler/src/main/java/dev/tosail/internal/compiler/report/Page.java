package dev.tosail.internal.compiler.report;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The report as one HTML file, which loads nothing. Its scripts draw it from the JSON. */
public final class Page {
  private static final Pattern INCLUDE = Pattern.compile("/\\* include ([\\w.]+) \\*/");
  private static final String DATA = "report.json";

  private Page() {}

  /** The page for a report's JSON. */
  public static String of(String json) {
    // A "<" occurs only within strings. Without any, no layer's name can end the script element.
    String inert = json.replace("<", "\\u003c");
    String template = resource("page.html");
    StringBuilder page = new StringBuilder();
    int copied = 0;
    for (MatchResult include : INCLUDE.matcher(template).results().toList()) {
      page.append(template, copied, include.start());
      page.append(include.group(1).equals(DATA) ? inert : resource(include.group(1)));
      copied = include.end();
    }
    return page.append(template, copied, template.length()).toString();
  }

  private static String resource(String name) {
    try (InputStream text = requireNonNull(Page.class.getResourceAsStream(name))) {
      return new String(text.readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
