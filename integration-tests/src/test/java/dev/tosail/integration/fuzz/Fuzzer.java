package dev.tosail.integration.fuzz;

import com.google.common.base.Throwables;
import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Gives a reader mutated files. It may accept one, or refuse it with a message of our own. Anything
 * else is a finding: another exception or error, a message that only wraps one, or a hang.
 */
public final class Fuzzer {
  private static final Duration PATIENCE = Duration.ofSeconds(20);
  private static final Pattern JAVA_SPEAKING =
      Pattern.compile(
          "java\\.(lang|util|nio|io)\\.|out of bounds for length|: null\\. |(Un|Ov)\\w+Exception");

  private final Function<Random, Input> inputs;
  private final Path folder;
  private final Map<String, String> findings = new LinkedHashMap<>();
  private long tried;
  private long accepted;

  /**
   * @param inputs makes a mutated input from the random numbers alone
   * @param folder where the inputs are written. Those of findings stay
   */
  Fuzzer(Function<Random, Input> inputs, Path folder) {
    this.inputs = inputs;
    this.folder = folder;
  }

  /**
   * The arguments are a reader or {@code all}, the minutes for each, and perhaps a seed. Time is
   * the processor's, so that a busy machine does no less.
   */
  public static void main(String[] args) throws IOException, InterruptedException {
    List<Reader> readers =
        Stream.of(Reader.values())
            .filter(
                reader -> args.length > 1 && List.of("all", reader.toString()).contains(args[0]))
            .toList();
    if (readers.isEmpty()) {
      System.err.println(
          "Give all or one of " + List.of(Reader.values()) + ", the minutes, and perhaps a seed.");
      System.exit(2);
    }
    boolean clean = true;
    for (Reader reader : readers) {
      Path folder = Files.createTempDirectory("fuzz-" + reader + "-");
      Fuzzer fuzzer = new Fuzzer(reader::mutated, folder);
      Duration end = timeSpent().plusMillis((long) (Double.parseDouble(args[1]) * 60_000));
      fuzzer.run(
          args.length > 2 ? Long.parseLong(args[2]) : 1,
          tried -> tried % 100 != 0 || timeSpent().compareTo(end) < 0);
      System.out.printf(
          Locale.ROOT,
          "%s: %,d inputs, %.1f%% accepted, %d findings%n",
          reader,
          fuzzer.tried,
          100 * fuzzer.shareAccepted(),
          fuzzer.findings.size());
      fuzzer.findings().forEach(System.out::println);
      clean &= fuzzer.findings.isEmpty();
      if (fuzzer.findings.isEmpty()) {
        MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
      }
    }
    System.exit(clean ? 0 : 1);
  }

  private static Duration timeSpent() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
  }

  /** Goes on for as long as a test of the number of inputs so far holds, or until one hangs. */
  void run(long seed, LongPredicate goesOn) throws IOException, InterruptedException {
    ExecutorService worker =
        Executors.newSingleThreadExecutor(new ThreadFactoryBuilder().setDaemon(true).build());
    try {
      Thread thread = worker.submit(Thread::currentThread).get();
      for (boolean hangs = false; !hangs && goesOn.test(tried); tried++) {
        long mixed = Hashing.murmur3_128().newHasher().putLong(seed).putLong(tried).hash().asLong();
        Input input = inputs.apply(new Random(mixed));
        Path file = Files.write(folder.resolve(tried + "-" + input.name()), input.bytes());
        hangs = !await(file, thread, worker.submit(() -> read(input, file)));
      }
    } catch (ExecutionException e) {
      throw new AssertionError(e);
    } finally {
      worker.shutdownNow();
    }
  }

  private static Path read(Input input, Path file) throws IOException {
    input.reading().read(file);
    return file;
  }

  /** Whether the reading came to an end. */
  private boolean await(Path file, Thread thread, Future<Path> reading)
      throws IOException, InterruptedException {
    try {
      Files.delete(patiently(reading, thread));
      accepted++;
    } catch (ExecutionException e) {
      Throwable root = Throwables.getRootCause(e);
      if (isClear(e.getCause()) || !note(file, root.toString(), root.getStackTrace())) {
        Files.delete(file);
      }
    } catch (TimeoutException e) {
      note(file, "no answer in " + PATIENCE.toSeconds() + " s", thread.getStackTrace());
      return false;
    }
    return true;
  }

  /** Counts the seconds that the thread computes or is blocked, and not those of a busy machine. */
  private static Path patiently(Future<Path> reading, Thread thread)
      throws InterruptedException, ExecutionException, TimeoutException {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    long start = threads.getThreadCpuTime(thread.getId());
    Duration blocked = Duration.ZERO;
    while (true) {
      try {
        return reading.get(1, TimeUnit.SECONDS);
      } catch (TimeoutException e) {
        blocked = blocked.plusSeconds(thread.getState() == Thread.State.RUNNABLE ? 0 : 1);
        long computed = threads.getThreadCpuTime(thread.getId()) - start;
        if (blocked.plusNanos(computed).compareTo(PATIENCE) > 0) {
          throw e;
        }
      }
    }
  }

  private static boolean isClear(Throwable failure) {
    return failure instanceof TosailException
        && !JAVA_SPEAKING.matcher(failure.getMessage()).find();
  }

  /** Whether the finding is the first at its place. */
  private boolean note(Path file, String what, StackTraceElement[] stack) {
    List<String> places =
        Stream.of(stack)
            .filter(frame -> frame.getClassName().startsWith("dev.tosail."))
            .map(frame -> frame.getFileName() + ":" + frame.getLineNumber())
            .distinct()
            .limit(4)
            .toList();
    return findings.putIfAbsent(places.toString(), "  " + file + ": " + what + " at " + places)
        == null;
  }

  /** A line for each, with the file that shows it. */
  List<String> findings() {
    return List.copyOf(findings.values());
  }

  double shareAccepted() {
    return (double) accepted / tried;
  }
}
