package dev.tosail.internal.torch;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.zip.ZipException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An open {@code .pt2} file. It knows where the program, the weights and the example lie. */
final class Archive {
  private static final Logger LOG = LoggerFactory.getLogger(Archive.class);
  private static final long SCHEMA_MAJOR = 8;
  private static final String PROGRAM = "models/model.json";
  private static final String SAVE_REMEDY =
      "Save the model with torch.export.save(torch.export.export(model.eval(), example), path)";

  private final Path path;
  private final MappedZip zip;
  private final String root;
  private final Program program;
  private final List<Diagnostic> notices = new ArrayList<>();
  private final Map<String, Optional<StoredTensor>> weights = new HashMap<>();
  private final Map<String, ByteBuffer> storages = new HashMap<>();

  private Archive(Path path, MappedZip zip, Map<String, Shape> shapes) throws IOException {
    this.path = path;
    this.zip = zip;
    this.root = findRoot(path, zip);
    byte[] text = bytes(zip.read(root + PROGRAM));
    Program exported = Json.parse(text, ProgramParser::program);
    if (exported.schemaMajor() != SCHEMA_MAJOR) {
      throw new TosailException(
          path,
          "its schema has version "
              + exported.schemaMajor()
              + ", and only "
              + SCHEMA_MAJOR
              + " is supported",
          "Export the model with PyTorch 2.9 to 2.15");
    }
    if (shapes.isEmpty()) {
      program = exported;
    } else {
      DynamicSizes.Pinned pinned = DynamicSizes.pin(path, text, exported, shapes);
      program = pinned.program();
      notices.addAll(pinned.notices());
    }
    if (zip.has(root + "byteorder")
        && !new String(bytes(zip.read(root + "byteorder")), StandardCharsets.UTF_8)
            .equals("little")) {
      throw new TosailException(
          path, "its weights are big-endian", "Export the model on a little-endian machine");
    }
    for (String kind : List.of("weights", "constants")) {
      String folder = root + "data/" + kind + "/";
      weights.putAll(
          Json.parse(
              bytes(zip.read(folder + "model_" + kind + "_config.json")),
              json -> ProgramParser.weights(json, folder)));
    }
  }

  /**
   * Opens an archive for one use, with other shapes for some inputs. The tensors that it hands out
   * stay valid afterwards.
   */
  static <T> T with(Path path, Map<String, Shape> shapes, Function<Archive, T> use) {
    if (!Files.isRegularFile(path)) {
      throw new TosailException(
          path,
          Files.isDirectory(path) ? "this is a folder" : "there is no such file",
          "Give the path of a .pt2 file");
    }
    try (FileChannel file = FileChannel.open(path)) {
      ByteBuffer magic = ByteBuffer.allocate(2);
      if (file.read(magic) != 2 || magic.get(0) != 'P' || magic.get(1) != 'K') {
        throw new TosailException(path, "this is not a .pt2 archive", SAVE_REMEDY);
      }
      return use.apply(new Archive(path, MappedZip.of(file), shapes));
    } catch (IOException e) {
      throw unreadable(path, e);
    }
  }

  private static String findRoot(Path path, MappedZip zip) {
    if (zip.has("serialized_exported_program.json")
        || zip.folderOf("data/weights/model.pt").isPresent()) {
      throw new TosailException(
          path,
          "it was written by PyTorch 2.8 or older, whose layout is not supported",
          "Export the model again with PyTorch 2.9 or later");
    }
    if (zip.folderOf("data.pkl").isPresent()) {
      throw new TosailException(
          path,
          "this is a file of torch.save or TorchScript, not an exported program",
          SAVE_REMEDY);
    }
    return zip.folderOf(PROGRAM)
        .orElseThrow(
            () ->
                new TosailException(path, "this ZIP file holds no exported program", SAVE_REMEDY));
  }

  private static TosailException unreadable(Path path, IOException e) {
    String damage =
        e instanceof JsonProcessingException json
            ? "its JSON is malformed: " + json.getOriginalMessage()
            : e.getMessage();
    return e instanceof ZipException || e instanceof JsonProcessingException
        ? new TosailException(
            path, "the archive is damaged: " + damage, "Copy or export it again", e)
        : new TosailException(path, "the file cannot be read", "Check its permissions", e);
  }

  Path path() {
    return path;
  }

  List<Diagnostic> notices() {
    return notices;
  }

  Program program() {
    return program;
  }

  /** Where a parameter, buffer or constant is stored. */
  StoredTensor locate(String weight) {
    Optional<StoredTensor> stored = weights.get(weight);
    if (stored == null) {
      throw new TosailException(
          subject(weight),
          "it is missing from the archive",
          "Load the real weights into the model, and export it again");
    }
    return stored.orElseThrow(
        () ->
            new TosailException(
                subject(weight),
                "it is a pickled Python object, such as a tensor subclass",
                "Replace it by a plain tensor, and export the model again"));
  }

  /** The value of a parameter, buffer or constant. */
  Tensor load(String weight) {
    StoredTensor stored = locate(weight);
    try {
      ByteBuffer storage = storages.get(stored.storage());
      if (storage == null) {
        storage = zip.read(stored.storage());
        storages.put(stored.storage(), storage);
      }
      return stored.in(storage, subject(weight));
    } catch (IOException e) {
      throw unreadable(path, e);
    }
  }

  /** The tensors that the model was exported with, if they were saved and are plain. */
  Optional<List<Tensor>> example() {
    try {
      MappedZip saved = MappedZip.of(zip.read(root + "data/sample_inputs/model.pt"));
      String folder = saved.folderOf("data.pkl").orElse("");
      List<Tensor> tensors = new ArrayList<>();
      for (StoredTensor stored : TensorUnpickler.tensors(bytes(saved.read(folder + "data.pkl")))) {
        tensors.add(stored.in(saved.read(folder + "data/" + stored.storage()), path));
      }
      return Optional.of(tensors);
    } catch (IOException | TosailException | IllegalArgumentException e) {
      LOG.debug("{} has no usable example", path, e);
      return Optional.empty();
    }
  }

  private String subject(String weight) {
    return path + ", weight " + weight;
  }

  private static byte[] bytes(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.get(bytes);
    return bytes;
  }
}
