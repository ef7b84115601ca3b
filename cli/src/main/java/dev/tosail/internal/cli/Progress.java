package dev.tosail.internal.cli;

import com.google.common.collect.ImmutableMap;
import dev.tosail.compiler.CompileListener;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** Shows a compile's progress, and adds up the time of its steps. */
final class Progress implements CompileListener, AutoCloseable {
  private static final int WIDTH = 72;

  private final PrintWriter err;
  private final boolean onTerminal;
  private final Map<String, Duration> timings = new LinkedHashMap<>();
  private @Nullable ProgressBar bar;

  Progress(PrintWriter err, boolean onTerminal) {
    this.err = err;
    this.onTerminal = onTerminal;
  }

  @Override
  public synchronized void calibrating(int done, int total) {
    if (!onTerminal) {
      return;
    }
    if (bar == null) {
      bar =
          new ProgressBarBuilder()
              .setTaskName("Calibrating")
              .setInitialMax(total)
              .setStyle(ProgressBarStyle.ASCII)
              .setUpdateIntervalMillis(100)
              .setConsumer(new DelegatingProgressBarConsumer(this::overwriteLine, WIDTH))
              .build();
    }
    bar.stepTo(done);
    if (done == total) {
      close();
    }
  }

  private void overwriteLine(String text) {
    err.print("\r" + text);
    err.flush();
  }

  @Override
  public void notice(String message) {
    err.println(message);
  }

  @Override
  public synchronized void finished(String step, Duration took) {
    timings.merge(step, took, Duration::plus);
  }

  synchronized Map<String, Duration> timings() {
    return ImmutableMap.copyOf(timings);
  }

  /** Takes the bar off the screen. */
  @Override
  public synchronized void close() {
    if (bar != null) {
      bar.close();
      bar = null;
      overwriteLine(" ".repeat(WIDTH) + "\r");
    }
  }
}
