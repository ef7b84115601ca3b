package dev.tosail.ir;

import com.google.common.collect.ImmutableMap;
import java.nio.ByteBuffer;
import java.util.Map;

/**
 * A compiled region, as the runtime loads it.
 *
 * @param backendId the name under which the runtime knows the back end
 * @param blob what that back end runs, which nobody may change
 * @param compileSpecs settings that are stored beside the blob
 */
public record Delegate(String backendId, ByteBuffer blob, Map<String, String> compileSpecs) {
  /** Makes the parts unmodifiable. */
  public Delegate {
    blob = blob.slice().asReadOnlyBuffer();
    compileSpecs = ImmutableMap.copyOf(compileSpecs);
  }

  /** A fresh view of the blob, so that readers do not share a position. */
  @Override
  public ByteBuffer blob() {
    return blob.duplicate();
  }
}
