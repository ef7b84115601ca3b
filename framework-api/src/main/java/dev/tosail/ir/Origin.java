package dev.tosail.ir;

import static java.util.stream.Collectors.joining;

import java.util.stream.Stream;

/**
 * Where a node comes from in the user's model. Whatever is unknown is empty.
 *
 * @param layer the module's path, such as {@code features.3.conv}
 * @param layerType the module's class, such as {@code torch.nn.modules.conv.Conv2d}
 * @param operator the exported operator, such as {@code aten.conv2d.default}
 * @param name the exported node's name, which is unique in the model
 * @param source the file and line of the call
 */
public record Origin(String layer, String layerType, String operator, String name, String source) {
  /** The origin of a node that comes from no model. */
  public static final Origin UNKNOWN = named("");

  /** An origin that has only a name. */
  public static Origin named(String name) {
    return new Origin("", "", "", name, "");
  }

  /** As messages show it: {@code features.3 (aten.relu.default, net.py:12)}. */
  @Override
  public String toString() {
    String details = Stream.of(operator, source).filter(s -> !s.isEmpty()).collect(joining(", "));
    String title = !layer.isEmpty() ? layer : !name.isEmpty() ? name : "an unnamed node";
    return details.isEmpty() ? title : title + " (" + details + ")";
  }
}
