package dev.tosail.internal.cli;

import dev.tosail.compiler.CompileListener;
import java.io.PrintWriter;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** Shows a compile's progress. */
final class Progress implements CompileListener, AutoCloseable {
  private static final int WIDTH = 72;

  private final PrintWriter err;
  private final boolean onTerminal = Boolean.getBoolean("tosail.terminal");
  private @Nullable ProgressBar bar;

  Progress(PrintWriter err) {
    this.err = err;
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
