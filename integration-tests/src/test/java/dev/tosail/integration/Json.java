package dev.tosail.integration;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.MoreCollectors;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;

/** A JSON value, read as the YAML that it also is. */
record Json(Object value) {
  static Json parse(String text) {
    return new Json(new Load(LoadSettings.builder().build()).loadFromString(text));
  }

  Json get(String field) {
    assertThat(((Map<?, ?>) value).containsKey(field)).as("%s in %s", field, value).isTrue();
    return new Json(((Map<?, ?>) value).get(field));
  }

  List<Json> list(String field) {
    return ((List<?>) get(field).value).stream().map(Json::new).toList();
  }

  /** The one object of a list that has some text in a field. */
  Json find(String list, String field, String text) {
    return list(list).stream()
        .filter(item -> item.text(field).equals(text))
        .collect(MoreCollectors.onlyElement());
  }

  String text(String field) {
    return String.valueOf(get(field).value);
  }

  /** Null counts as 0. */
  double number(String field) {
    return get(field).value instanceof Number number ? number.doubleValue() : 0;
  }

  /** The names of the fields at any depth, apart from those within some. */
  Stream<String> fieldsExceptIn(Set<String> opaque) {
    if (value instanceof Map<?, ?> map) {
      return map.keySet().stream()
          .map(String::valueOf)
          .flatMap(
              name ->
                  Stream.concat(
                      Stream.of(name),
                      opaque.contains(name) ? Stream.empty() : get(name).fieldsExceptIn(opaque)));
    }
    return value instanceof List<?> list
        ? list.stream().flatMap(item -> new Json(item).fieldsExceptIn(opaque))
        : Stream.empty();
  }
}
