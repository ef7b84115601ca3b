package dev.tosail.internal.tuning;

import com.google.common.base.CaseFormat;
import dev.tosail.spi.Option;
import dev.tosail.spi.PluginContext;
import java.util.List;
import java.util.stream.Stream;

/** The rewrites that rest on estimates, which some shapes prove wrong. Each is an option. */
enum Switch {
  SPLIT_LAYERS(Goal.ANY),
  SUM_BY_CONVOLUTION(Goal.ANY),
  HALVE_MAXIMA(Goal.ANY),
  RESHAPE_TRANSPOSES(Goal.ANY),
  FOLD_PIXELS(Goal.SPEED),
  GATHER_TAPS(Goal.SPEED),
  DENSE_DEPTHWISE(Goal.SPEED),
  CARRY_STEPS(Goal.ANY),
  CHOOSE_SHAPES(Goal.ANY),
  SHORTCUTS_LAST(Goal.SPEED);

  /** What is for speed alone adds weights or buffers, or keeps layers from running in stripes. */
  private enum Goal {
    ANY,
    SPEED
  }

  static final List<Option<?>> OPTIONS =
      Stream.of(values()).<Option<?>>map(Switch::option).toList();

  private final Goal goal;

  Switch(Goal goal) {
    this.goal = goal;
  }

  boolean isOn(PluginContext context) {
    return context.option(option()) && (goal == Goal.ANY || !context.target().has("size"));
  }

  private Option<Boolean> option() {
    return Option.flag(CaseFormat.UPPER_UNDERSCORE.to(CaseFormat.LOWER_HYPHEN, name()), true);
  }
}
