package dev.tosail.internal.vgf;

import com.google.auto.service.AutoService;
import com.google.common.collect.Sets;
import dev.tosail.ir.Delegate;
import dev.tosail.ir.Graph;
import dev.tosail.ops.tosa.TosaSpec;
import dev.tosail.spi.Backend;
import dev.tosail.spi.Option;
import dev.tosail.spi.PluginContext;
import dev.tosail.spi.RuntimeVersion;
import dev.tosail.spi.Target;
import dev.tosail.spi.Tools;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/** Compiles regions to VGF with Arm's model converter, for ExecuTorch's Vulkan delegate. */
@AutoService(Backend.class)
public final class VgfBackend implements Backend {
  private static final String NAME = "vgf";
  private static final String DELEGATE_ID = "VgfBackend";
  private static final TosaSpec SPEC = TosaSpec.parse("tosa-1.0+int+fp+int16+int4").orElseThrow();
  private static final Option<String> FLAGS = Option.text("flags", "");

  /** Each release of ExecuTorch loads the files of one release of the model converter. */
  private static final RuntimeVersion OLDEST_RUNTIME = new RuntimeVersion(1, 6);

  @Override
  public String id() {
    return NAME;
  }

  @Override
  public List<Option<?>> options() {
    return List.of(FLAGS);
  }

  @Override
  public List<Tools.Tool> tools() {
    return List.of(ModelConverter.TOOL);
  }

  @Override
  public List<String> targetNames() {
    return List.of(NAME);
  }

  @Override
  public Optional<Target> target(String name) {
    Target tosa = SPEC.target();
    return name.equalsIgnoreCase(NAME)
        ? Optional.of(
            new Target(NAME, tosa.tosaVersion(), Sets.union(tosa.features(), Set.of(NAME))))
        : Optional.empty();
  }

  @Override
  public Outcome compile(byte[] tosa, Graph region, PluginContext context, Tools tools) {
    ModelConverter converter = new ModelConverter(context.option(FLAGS));
    Tools.Run run = converter.run(tools, tosa);
    return converter
        .result(run)
        .<Outcome>map(
            vgf ->
                new Compiled(
                    new Delegate(
                        DELEGATE_ID,
                        ByteBuffer.wrap(vgf),
                        Map.of("compile_flags", converter.flags())),
                    OptionalLong.empty(),
                    0,
                    0,
                    List.of(),
                    0,
                    OLDEST_RUNTIME))
        .orElseGet(() -> new Refused(ModelConverter.reason(run)));
  }

  @Override
  public Optional<String> describe(Delegate delegate) {
    return delegate.backendId().equals(DELEGATE_ID)
        ? Optional.of("VGF: " + delegate.blob().remaining() + " bytes\n")
        : Optional.empty();
  }
}
