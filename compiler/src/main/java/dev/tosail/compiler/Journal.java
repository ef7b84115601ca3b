package dev.tosail.compiler;

import dev.tosail.internal.core.PassRunner;
import dev.tosail.ir.Graph;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.Phase;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Collects what the passes of one compile have to say, and passes on its progress. */
final class Journal implements PassRunner.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(Journal.class);

  private final CompileListener listener;
  private final Optional<DumpWriter> dumps;
  private final Set<Diagnostic> diagnostics = new LinkedHashSet<>();

  Journal(CompileListener listener, Optional<DumpWriter> dumps) {
    this.listener = listener;
    this.dumps = dumps;
  }

  <T> T timed(String step, Supplier<T> work) {
    long start = System.nanoTime();
    T result = work.get();
    finished(step, Duration.ofNanos(System.nanoTime() - start));
    return result;
  }

  @Override
  public void afterPass(Phase phase, String passId, Graph result, Duration took) {
    finished(passId, took);
    dumps.ifPresent(writer -> writer.write(passId, result));
  }

  private void finished(String step, Duration took) {
    LOG.debug("{} took {} ms", step, took.toMillis());
    listener.finished(step, took);
  }

  @Override
  public synchronized void report(Diagnostic diagnostic) {
    diagnostics.add(diagnostic);
  }

  @Override
  public void calibrating(int done, int total) {
    listener.calibrating(done, total);
  }

  synchronized List<Diagnostic> diagnostics() {
    return List.copyOf(diagnostics);
  }
}
