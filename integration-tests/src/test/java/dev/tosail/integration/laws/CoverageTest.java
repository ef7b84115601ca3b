package dev.tosail.integration.laws;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tosail.internal.testkit.laws.Installed;
import dev.tosail.spi.OperatorSupportCheck;
import dev.tosail.spi.Pass;
import dev.tosail.spi.Plugin;
import dev.tosail.spi.Quantizer;
import dev.tosail.testkit.laws.PassLaws;
import dev.tosail.testkit.laws.QuantizerLaws;
import dev.tosail.testkit.laws.SupportCheckLaws;
import java.util.function.Function;
import java.util.stream.Stream;
import net.jqwik.api.Group;
import org.junit.jupiter.api.Test;
import org.junit.platform.commons.support.ReflectionSupport;

/** Fails when a stock plugin is added without its laws. */
class CoverageTest {
  @Test
  void everyPassHasLaws() {
    assertCovered(Pass.class, new StockPassesTest(), PassLaws.class, PassLaws::pass);
  }

  @Test
  void everyCheckHasLaws() {
    assertCovered(
        OperatorSupportCheck.class,
        new StockChecksTest(),
        SupportCheckLaws.class,
        SupportCheckLaws::check);
  }

  @Test
  void everyQuantizerHasLaws() {
    assertCovered(
        Quantizer.class, new StockQuantizersTest(), QuantizerLaws.class, QuantizerLaws::quantizer);
  }

  private static <P extends Plugin, L> void assertCovered(
      Class<P> kind, Object test, Class<L> laws, Function<L, P> subject) {
    assertThat(
            Stream.of(test.getClass().getDeclaredClasses())
                .filter(
                    group -> group.isAnnotationPresent(Group.class) && laws.isAssignableFrom(group))
                .map(
                    group ->
                        subject.apply(laws.cast(ReflectionSupport.newInstance(group, test))).id()))
        .as("the plugins that a group of %s holds to the laws", test.getClass().getSimpleName())
        .containsAll(Installed.all(kind).stream().map(Plugin::id).toList());
  }
}
