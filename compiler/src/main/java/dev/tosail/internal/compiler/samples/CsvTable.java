package dev.tosail.internal.compiler.samples;

import com.google.common.collect.Lists;
import com.google.common.primitives.Doubles;
import com.google.common.primitives.ImmutableDoubleArray;
import dev.tosail.internal.compiler.samples.CsvText.Row;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.spi.TosailException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/** The samples in a CSV file: a row each, or as many rows as fill an input. */
final class CsvTable {
  private static final Pattern TOTAL = Pattern.compile("(?i)((grand )?totals?|sum|average|mean):?");

  private final CsvText text;
  private final CsvLayout layout;
  private final CsvColumns columns;

  CsvTable(Path file) {
    text = new CsvText(file);
    layout = CsvLayout.of(text);
    columns = new CsvColumns(file, layout);
    requireNoSurplus(layout.first());
  }

  void assign(List<Graph.Port> inputs, Assignment into) {
    List<Integer> taken = new ArrayList<>();
    for (Graph.Port input : inputs) {
      List<Integer> own =
          inputs.size() == 1 ? columns.ofOnly(input) : columns.ofOneOfSeveral(input);
      into.give(input, frames(input, own, into));
      taken.addAll(own);
    }
    if (!layout.header().isEmpty()) {
      List<String> names = Lists.transform(taken, layout::name);
      into.requireOneForm(
          text.file(),
          "the columns " + String.join(", ", names),
          "Give all files the same columns, in the same order");
      names.forEach(into::note);
    }
    columns.namesOfAllBut(taken).forEach(into::leaveOut);
    columns
        .labels()
        .filter(column -> !taken.contains(column))
        .map(this::labels)
        .ifPresent(into::giveLabels);
  }

  private Frames frames(Graph.Port input, List<Integer> own, Assignment into) {
    ImmutableDoubleArray values = values(own);
    int width = own.size();
    int rows = values.length() / width;
    int needed = Frames.rowsIn(input.userShape(), width);
    if (rows < needed) {
      throw new TosailException(
          text.file(),
          "it has %d rows of values, and one sample of the input %s %s takes %d"
              .formatted(rows, input.name(), input.userShape(), needed),
          "Give a longer recording");
    }
    if (needed > 1) {
      into.note(needed + " rows a sample");
    }
    if (rows % needed > 0) {
      into.leaveOut("the last rows, which fill no sample");
    }
    boolean takesFloats = input.node().type().values().dtype().isFloat();
    return new Frames(
        text.file(),
        (first, count) ->
            tensor(values.subArray(first * width, (first + count) * width), takesFloats),
        rows,
        width,
        input);
  }

  /** A float holds too few digits for a large integer. */
  private static Tensor tensor(ImmutableDoubleArray values, boolean takesFloats) {
    if (!takesFloats && values.stream().allMatch(value -> value == (long) value)) {
      return Tensor.ofLongs(
          TensorType.of(DType.INT64, values.length()),
          values.stream().mapToLong(value -> (long) value).toArray());
    }
    float[] floats = new float[values.length()];
    for (int i = 0; i < floats.length; i++) {
      floats[i] = (float) values.get(i);
    }
    return Tensor.ofFloats(TensorType.of(DType.FLOAT32, floats.length), floats);
  }

  private ImmutableDoubleArray values(List<Integer> own) {
    CsvNumbers numbers = new CsvNumbers(text, layout);
    ImmutableDoubleArray.Builder values = ImmutableDoubleArray.builder();
    List<Row> totals = new ArrayList<>();
    Optional<Row> last =
        text.read(
            rows -> {
              Row latest = null;
              for (Row row : (Iterable<Row>) rows.filter(this::holdsValues)::iterator) {
                requireNoSurplus(row);
                own.forEach(column -> values.add(numbers.at(row, column)));
                if (totals.size() < 2 && row.cells().stream().anyMatch(TOTAL.asMatchPredicate())) {
                  totals.add(row);
                }
                latest = row;
              }
              return Optional.ofNullable(latest);
            });
    numbers.requireNoDoubt();
    // In other rows too, such a word is the name of a class.
    if (last.map(List::of).filter(totals::equals).isPresent()) {
      throw text.error(totals.get(0), "this line sums up the others", "Remove it");
    }
    return values.build();
  }

  /** Files that were joined repeat their header. */
  private boolean holdsValues(Row row) {
    return row.line() >= layout.first().line() && !row.cells().equals(layout.header());
  }

  private void requireNoSurplus(Row row) {
    if (row.cells().size() > layout.width()
        && row.cells().stream().skip(layout.width()).anyMatch(CsvLayout::isMeantAsNumber)) {
      throw text.error(
          row,
          "it has " + row.cells().size() + " cells, and the table " + layout.width() + " columns",
          "Give each column a name, and write numbers without commas, as in -1234.5");
    }
  }

  /** Calibration needs no labels, so a gap in them is no error here. */
  private StoredArray labels(int column) {
    ImmutableDoubleArray values =
        text.read(
            rows ->
                ImmutableDoubleArray.copyOf(
                    rows.filter(this::holdsValues)
                        .mapToDouble(
                            row ->
                                Objects.requireNonNullElse(
                                    Doubles.tryParse(row.cell(column)), Double.NaN))));
    return new TensorArray(
        text.file(), layout.name(column), List.of(), tensor(values, /* takesFloats= */ false));
  }
}
