package dev.tosail.internal.tosa;

import com.google.auto.service.AutoService;
import com.google.common.base.Splitter;
import dev.tosail.ir.Delegate;
import dev.tosail.ir.Graph;
import dev.tosail.spi.Backend;
import dev.tosail.spi.PluginContext;
import dev.tosail.spi.Target;
import dev.tosail.spi.Tools;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;

/** The back end whose delegates hold the TOSA file itself, for a runtime that interprets it. */
@AutoService(Backend.class)
public final class TosaBackend implements Backend {
  private static final String DELEGATE_ID = "TOSABackend";
  private static final String VERSION = "1.0";
  private static final List<String> NAMES = List.of("tosa-1.0+int", "tosa-1.0+int+int16");

  @Override
  public String id() {
    return "tosa";
  }

  @Override
  public List<String> targetNames() {
    return NAMES;
  }

  @Override
  public Optional<Target> target(String name) {
    return NAMES.stream()
        .filter(name::equalsIgnoreCase)
        .findFirst()
        .map(known -> new Target(known, VERSION, features(known)));
  }

  private static Set<String> features(String name) {
    return Splitter.on('+').splitToStream(name).skip(1).collect(Collectors.toSet());
  }

  @Override
  public Outcome compile(byte[] tosa, Graph region, PluginContext context, Tools tools) {
    return new Compiled(
        new Delegate(DELEGATE_ID, ByteBuffer.wrap(tosa), Map.of()), OptionalLong.empty(), 0);
  }

  @Override
  public Optional<String> describe(Delegate delegate) {
    if (!delegate.backendId().equals(DELEGATE_ID)) {
      return Optional.empty();
    }
    byte[] file = new byte[delegate.blob().remaining()];
    delegate.blob().get(file);
    return Optional.of(TosaReader.describe("the TOSA delegate", file));
  }
}
