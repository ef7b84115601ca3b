package dev.tosail.internal.torch;

import dev.tosail.ir.Tensor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the plain tensors of a {@code torch.save} file. Nothing in the file is executed. */
public final class SavedTensors {
  private SavedTensors() {}

  /**
   * A tensor, which is decoded when it is read.
   *
   * @param key what the innermost dictionary around it calls it, or empty
   */
  public record Entry(String key, Tensor tensor) {}

  /** The tensors in nested tuples, lists and dictionaries, depth first. */
  public static List<Entry> read(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path)) {
      SavedFile file = SavedFile.of(path.toString(), MappedZip.of(channel));
      ByteBuffer pickle = file.pickle();
      byte[] bytes = new byte[pickle.remaining()];
      pickle.get(bytes);
      // The rows of one batch share its storage, whose checksum is costly.
      Map<String, ByteBuffer> storages = new HashMap<>();
      List<Entry> entries = new ArrayList<>();
      for (TensorUnpickler.Leaf leaf : TensorUnpickler.leaves(bytes)) {
        StoredTensor stored = leaf.tensor();
        if (!storages.containsKey(stored.storage())) {
          storages.put(stored.storage(), file.storage(file.qualified(stored)));
        }
        entries.add(new Entry(leaf.key(), stored.in(storages.get(stored.storage()), path)));
      }
      return entries;
    }
  }
}
