package dev.tosail.internal.torch;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Lists;
import dev.tosail.internal.torch.TensorMeta.Element;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import net.razorvine.pickle.IObjectConstructor;
import net.razorvine.pickle.Opcodes;
import net.razorvine.pickle.PickleException;
import net.razorvine.pickle.PickleUtils;
import net.razorvine.pickle.Unpickler;
import org.jspecify.annotations.Nullable;

/**
 * Reads the pickle of {@code torch.save} as data. The few names that plain tensors need stand for
 * constructors of our own, and any other name ends the reading, so nothing is ever executed.
 */
final class TensorUnpickler extends Unpickler {
  private record Storage(Element element, String key) {}

  /** Keeps the order of the items, which is that of the model's inputs. */
  private record Dictionary(Map<Object, Object> items) {
    Dictionary() {
      this(new LinkedHashMap<>());
    }
  }

  /** A tensor, with its key in the innermost dictionary around it, or an empty one. */
  record Leaf(String key, StoredTensor tensor) {}

  private record Item(String key, @Nullable Object value) {}

  private TensorUnpickler() {}

  /**
   * The tensors in a pickle of nested tuples, lists and dictionaries, depth first.
   *
   * @throws IOException if it is damaged, or names anything that plain tensors do not need
   */
  static List<Leaf> leaves(byte[] pickle) throws IOException {
    return read(pickle, root -> leaves(root, pickle.length));
  }

  /**
   * The tensors in a pickle of one dictionary, by their keys.
   *
   * @throws IOException if it is damaged, or names anything that plain tensors do not need
   */
  static Map<String, StoredTensor> namedTensors(byte[] pickle) throws IOException {
    return read(
        pickle,
        root -> {
          Map<String, StoredTensor> tensors = new HashMap<>();
          ((Dictionary) root)
              .items.forEach(
                  (key, value) -> {
                    if (key instanceof String name && value instanceof StoredTensor tensor) {
                      tensors.put(name, tensor);
                    }
                  });
          return tensors;
        });
  }

  private static <T> T read(byte[] pickle, Function<Object, T> search) throws IOException {
    try {
      return search.apply(new TensorUnpickler().loads(pickle));
    } catch (RuntimeException e) {
      // The library reports a malformed pickle by whatever cast or index fails first.
      throw new IOException("unreadable pickle: " + e.getMessage(), e);
    }
  }

  /** Each item takes a byte of the pickle, so only a container that repeats exceeds the budget. */
  private static List<Leaf> leaves(Object root, int budget) {
    List<Leaf> leaves = new ArrayList<>();
    List<Item> pending = Lists.newArrayList(new Item("", root));
    for (int steps = 0; !pending.isEmpty(); steps++) {
      checkArgument(steps + pending.size() <= budget, "a container holds itself");
      Item item = pending.remove(pending.size() - 1);
      if (item.value instanceof StoredTensor tensor) {
        leaves.add(new Leaf(item.key, tensor));
      }
      pending.addAll(Lists.reverse(contents(item)));
    }
    return leaves;
  }

  private static List<Item> contents(Item item) {
    if (item.value instanceof Dictionary dictionary) {
      return dictionary.items.entrySet().stream()
          .map(
              entry ->
                  new Item(entry.getKey() instanceof String key ? key : item.key, entry.getValue()))
          .toList();
    }
    Object value = item.value instanceof Object[] tuple ? Arrays.asList(tuple) : item.value;
    return value instanceof List<?> list
        ? list.stream().map(element -> new Item(item.key, element)).toList()
        : List.of();
  }

  @Override
  protected Object dispatch(short opcode) throws IOException {
    switch (opcode) {
      case Opcodes.GLOBAL ->
          stack.add(allowed(PickleUtils.readline(input), PickleUtils.readline(input)));
      case Opcodes.BUILD -> {
        // A module's state dictionary has attributes, which say nothing about its tensors.
        stack.pop();
        if (!(stack.peek() instanceof Dictionary)) {
          throw new PickleException("it builds an object");
        }
      }
      case Opcodes.STACK_GLOBAL, Opcodes.INST, Opcodes.OBJ ->
          throw new PickleException("it builds an object");
      case Opcodes.EMPTY_DICT -> stack.add(new Dictionary());
      case Opcodes.SETITEM -> {
        Object value = stack.pop();
        setItems(Arrays.asList(stack.pop(), value));
      }
      case Opcodes.SETITEMS -> setItems(stack.pop_all_since_marker());
      default -> {
        return super.dispatch(opcode);
      }
    }
    return NO_RETURN_VALUE;
  }

  private void setItems(List<Object> keysAndValues) {
    Lists.partition(keysAndValues, 2)
        .forEach(item -> ((Dictionary) stack.peek()).items.put(key(item.get(0)), item.get(1)));
  }

  /** Only names matter, and another key may be a container that has no hash. */
  private static Object key(Object given) {
    return given instanceof String ? given : new Object();
  }

  /** The id is the tuple ("storage", class, key, device, size). */
  @Override
  protected Object persistentLoad(Object id) {
    Object[] parts = (Object[]) id;
    return new Storage((Element) parts[1], (String) parts[2]);
  }

  private static Object allowed(String module, String name) {
    Element element = Element.withStorageClass(name);
    if (module.equals("torch") && element != Element.UNSUPPORTED) {
      return element;
    }
    IObjectConstructor constructor =
        switch (module + "." + name) {
          case "torch._utils._rebuild_tensor_v2" -> TensorUnpickler::tensor;
          case "torch._utils._rebuild_parameter", "torch._utils._rebuild_parameter_with_state" ->
              arguments -> arguments[0];
          case "collections.OrderedDict" -> arguments -> new Dictionary();
          default -> throw new PickleException("it names " + module + "." + name);
        };
    return constructor;
  }

  /** The arguments are the storage, the offset, the sizes and the strides. */
  private static StoredTensor tensor(Object[] arguments) {
    Storage storage = (Storage) arguments[0];
    List<Long> sizes = longs(arguments[2]);
    List<Long> strides = longs(arguments[3]);
    checkArgument(sizes.size() == strides.size(), "the strides do not fit the sizes");
    return new StoredTensor(
        storage.key,
        new TensorMeta(
            storage.element, sizes, strides, ((Number) arguments[1]).longValue(), List.of()));
  }

  private static List<Long> longs(Object tuple) {
    return Stream.of((Object[]) tuple).map(item -> ((Number) item).longValue()).toList();
  }
}
