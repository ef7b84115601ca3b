package dev.tosail.internal.compiler.output;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps other threads and processes from writing into a folder. While it is held, a JVM that is
 * asked to stop waits for it.
 */
final class FolderLock implements AutoCloseable {
  static final String NAME = ".tosail-lock";
  private static final Logger LOG = LoggerFactory.getLogger(FolderLock.class);

  /** A file lock keeps out other processes, but not other threads. */
  private static final Lock THREADS = new ReentrantLock();

  private final Path file;
  private final FileChannel channel;
  private final CompletableFuture<Boolean> released = new CompletableFuture<>();
  private final Thread onExit = new Thread(released::join);

  private FolderLock(Path file, FileChannel channel) {
    this.file = file;
    this.channel = channel;
  }

  /** Waits for the folder. The system frees the lock of a process that was killed. */
  static FolderLock on(Path folder) throws IOException {
    Path file = folder.resolve(NAME);
    FolderLock lock = null;
    THREADS.lock();
    try {
      while (lock == null) {
        lock = lockIfStillThere(file).map(channel -> new FolderLock(file, channel)).orElse(null);
      }
    } finally {
      if (lock == null) {
        THREADS.unlock();
      }
    }
    try {
      Runtime.getRuntime().addShutdownHook(lock.onExit);
    } catch (IllegalStateException e) {
      lock.close();
      throw new IOException("Java is shutting down", e);
    }
    return lock;
  }

  /** Each holder removes the file, so the one that was waited for may be gone by now. */
  private static Optional<FileChannel> lockIfStillThere(Path file) throws IOException {
    try {
      Files.createFile(file);
    } catch (FileAlreadyExistsException e) {
      LOG.debug("{} is held, or was left behind", file);
    }
    FileChannel channel = null;
    boolean isHeld = false;
    try {
      Object before = identity(file);
      channel = FileChannel.open(file, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS);
      lock(channel);
      isHeld = Objects.equals(before, identity(file));
    } catch (NoSuchFileException e) {
      LOG.debug("{} has been released", file);
    } finally {
      if (channel != null && !isHeld) {
        channel.close();
      }
    }
    return isHeld ? Optional.ofNullable(channel) : Optional.empty();
  }

  private static void lock(FileChannel channel) throws IOException {
    try {
      channel.lock();
    } catch (IOException e) {
      if (!channel.isOpen()) {
        throw new IOException("the wait for another compile was interrupted", e);
      }
      LOG.debug("This file system has no locks", e);
    }
  }

  private static @Nullable Object identity(Path file) throws IOException {
    return Files.readAttributes(file, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
        .fileKey();
  }

  @Override
  public void close() throws IOException {
    try (channel) {
      Files.deleteIfExists(file);
    } finally {
      THREADS.unlock();
      released.complete(true);
      try {
        Runtime.getRuntime().removeShutdownHook(onExit);
      } catch (IllegalStateException e) {
        LOG.debug("Already shutting down", e);
      }
    }
  }
}
