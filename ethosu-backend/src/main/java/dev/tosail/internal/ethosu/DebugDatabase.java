package dev.tosail.internal.ethosu;

import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import dev.tosail.spi.Backend;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The tables that Vela writes with {@code --enable-debug-db}: CSV, within XML. */
final class DebugDatabase {
  private static final String END = "]]>";

  /** The one column of free text. Vela escapes nothing in it, so it may hold commas. */
  private static final String NAME = "name";

  private final List<String> lines;

  DebugDatabase(String xml) {
    this.lines = xml.lines().toList();
  }

  /** The estimate for each of the NPU's operations, by the TOSA operator that it came from. */
  List<Backend.Cost> costs() {
    Map<Long, Integer> operators = new HashMap<>();
    rows("source", "id", "ext_key")
        .forEach(row -> operators.put(row.get(0), Ints.saturatedCast(row.get(1))));
    return rows("perf", "source_id", "op_cycles", "staging_usage").stream()
        .filter(row -> operators.containsKey(row.get(0)))
        .map(
            row ->
                new Backend.Cost(requireNonNull(operators.get(row.get(0))), row.get(1), row.get(2)))
        .toList();
  }

  /** Some columns of the rows that have counts in all of them. Another Vela may lack the table. */
  private List<List<Long>> rows(String table, String... columns) {
    List<List<String>> rows =
        lines.stream()
            .dropWhile(line -> !line.equals("<table name=\"" + table + "\">"))
            .skip(2)
            .takeWhile(line -> !line.equals(END))
            .map(line -> Splitter.on(',').trimResults(CharMatcher.is('"')).splitToList(line))
            .toList();
    return rows.stream()
        .skip(1)
        .map(
            row ->
                Stream.of(columns).flatMap(name -> cell(rows.get(0), row, name).stream()).toList())
        .filter(row -> row.size() == columns.length)
        .toList();
  }

  private static Optional<Long> cell(List<String> header, List<String> row, String column) {
    int index = header.indexOf(column);
    int commasInName = row.size() - header.size();
    if (index < 0 || commasInName < 0) {
      return Optional.empty();
    }
    String text = row.get(index > header.indexOf(NAME) ? index + commasInName : index);
    return Optional.ofNullable(Longs.tryParse(text)).filter(count -> count >= 0);
  }
}
