package dev.tosail.internal.testkit;

import com.google.common.xml.XmlEscapers;
import com.google.errorprone.annotations.FormatMethod;
import dev.tosail.internal.compiler.output.OutputFile;
import dev.tosail.ir.Graph;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Draws a graph as SVG, the way commit histories are drawn: a row for each node, and a lane for
 * each value while it has readers to come. So labels never collide, and a graph of any size reads
 * from top to bottom.
 */
public final class Drawing {
  private static final int ROW = 24;
  private static final int LANE = 18;
  private static final int MARGIN = 16;
  private static final int CHARACTER = 8;
  private static final List<String> COLOURS =
      List.of("#0b62a4", "#c2410c", "#15803d", "#7e22ce", "#a16207");
  private static final Pattern START =
      Pattern.compile(
          "<svg xmlns='[^>]*' font-family='monospace' font-size='13'>\\s+<rect width='");

  private final List<Outline.Row> rows;
  private final int[] lanes;
  private final StringBuilder svg = new StringBuilder();

  private Drawing(List<Outline.Row> rows) {
    this.rows = rows;
    this.lanes = assignLanes(rows);
  }

  /** The picture of a graph. Each delegate's nodes lie on a band. */
  public static String of(Graph graph) {
    return new Drawing(Outline.of(graph)).draw();
  }

  /** The file for a picture. */
  public static OutputFile output(Path file) {
    return new OutputFile(
        file, "a drawing", old -> START.matcher(Files.readString(old)).lookingAt());
  }

  /** Each row takes the leftmost lane that is free once it has read its operands. */
  private static int[] assignLanes(List<Outline.Row> rows) {
    int[] lastReader = IntStream.range(0, rows.size()).toArray();
    for (int row = 0; row < rows.size(); row++) {
      for (int operand : rows.get(row).operands()) {
        lastReader[operand] = row;
      }
    }
    int[] lanes = new int[rows.size()];
    BitSet busy = new BitSet();
    for (int row = 0; row < rows.size(); row++) {
      for (int operand : rows.get(row).operands()) {
        busy.set(lanes[operand], lastReader[operand] > row);
      }
      lanes[row] = busy.nextClearBit(0);
      busy.set(lanes[row], lastReader[row] > row);
    }
    return lanes;
  }

  private String draw() {
    int titles = MARGIN + LANE * (IntStream.of(lanes).max().orElse(0) + 1);
    int types = titles + width(Outline.Row::title);
    int origins = types + width(Outline.Row::type);
    int bands = origins + width(Outline.Row::origin);
    int width = bands + width(Drawing::band);
    int height = 2 * MARGIN + ROW * rows.size();
    line(
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d'"
            + " font-family='monospace' font-size='13'>",
        width, height, width, height);
    line("<rect width='%d' height='%d' fill='white'/>", width, height);
    for (int row = 0; row < rows.size(); row++) {
      OptionalInt delegate = rows.get(row).delegate();
      if (delegate.isPresent()) {
        line(
            "<rect y='%d' width='%d' height='%d' fill='%s'/>",
            y(row) - ROW / 2, width, ROW, delegate.getAsInt() % 2 == 0 ? "#e8f1fb" : "#eaf6ec");
        if (row == 0 || !delegate.equals(rows.get(row - 1).delegate())) {
          text(bands, row, "font-style='italic'", band(rows.get(row)));
        }
      }
    }
    for (int row = 0; row < rows.size(); row++) {
      for (int operand : rows.get(row).operands()) {
        line(
            "<path d='M%d %dV%dC%d %d %d %d %d %d' fill='none' stroke='%s' stroke-width='2'/>",
            x(operand),
            y(operand),
            y(row - 1),
            x(operand),
            y(row) - ROW / 2,
            x(row),
            y(row) - ROW / 2,
            x(row),
            y(row),
            colour(operand));
      }
    }
    for (int row = 0; row < rows.size(); row++) {
      line("<circle cx='%d' cy='%d' r='4.5' fill='%s'/>", x(row), y(row), colour(row));
      text(titles, row, "font-weight='bold'", rows.get(row).title());
      text(types, row, "fill='#333'", rows.get(row).type());
      text(origins, row, "fill='#666'", rows.get(row).origin());
    }
    return svg.append("</svg>\n").toString();
  }

  private static String band(Outline.Row row) {
    return row.delegate().isPresent() ? "delegate " + row.delegate().getAsInt() : "";
  }

  private int width(Function<Outline.Row, String> column) {
    return MARGIN + CHARACTER * rows.stream().map(column).mapToInt(String::length).max().orElse(0);
  }

  private int x(int row) {
    return MARGIN + LANE * lanes[row];
  }

  private static int y(int row) {
    return MARGIN + ROW * row + ROW / 2;
  }

  private String colour(int row) {
    return COLOURS.get(lanes[row] % COLOURS.size());
  }

  private void text(int x, int row, String style, String text) {
    if (!text.isEmpty()) {
      line(
          "<text x='%d' y='%d' %s>%s</text>",
          x, y(row) + 4, style, XmlEscapers.xmlContentEscaper().escape(text));
    }
  }

  @FormatMethod
  private void line(String format, Object... values) {
    svg.append(String.format(Locale.ROOT, format, values)).append('\n');
  }
}
