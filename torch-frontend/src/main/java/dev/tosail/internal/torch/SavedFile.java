package dev.tosail.internal.torch;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * A file of {@code torch.save}, alone or inside an archive. It is a ZIP file of a pickle and the
 * storages that the pickle refers to.
 *
 * @param name its path, or its entry in the archive
 * @param folder the folder around its own entries
 */
record SavedFile(String name, MappedZip zip, String folder) {
  private static final String PICKLE = "data.pkl";

  static SavedFile of(String name, ByteBuffer bytes) throws IOException {
    return of(name, MappedZip.of(bytes));
  }

  static SavedFile of(String name, MappedZip zip) {
    return new SavedFile(name, zip, zip.folderOf(PICKLE).orElse(""));
  }

  ByteBuffer pickle() throws IOException {
    return zip.read(folder + PICKLE);
  }

  /** A tensor of the pickle, with a name for its storage that no other file uses. */
  StoredTensor qualified(StoredTensor tensor) {
    return new StoredTensor(name + "/" + tensor.storage(), tensor.meta());
  }

  /** The storage of a {@linkplain #qualified qualified} tensor. */
  ByteBuffer storage(StoredTensor tensor) throws IOException {
    return zip.read(folder + "data" + tensor.storage().substring(name.length()));
  }
}
