package dev.tosail.internal.torch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tosail.ir.Node;
import dev.tosail.ops.Convolution;
import dev.tosail.ops.Power;
import dev.tosail.ops.PutSum;
import dev.tosail.ops.Unary;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The forms that suit an NPU. {@link PyTorchAgreementTest} has the values. */
class SpectraTest {
  private static List<Node> nodes(String archive) {
    return Fixtures.read(archive).graph().nodes();
  }

  @Test
  void framesNeedNoStride() {
    assertThat(nodes("sweeps/spectra-frames"))
        .map(Node::op)
        .filteredOn(Convolution.class::isInstance)
        .isNotEmpty()
        .allMatch(op -> ((Convolution) op).window().stride().equals(List.of(1)));
  }

  @Test
  void aPowerOfALengthTakesNoRoot() {
    assertThat(nodes("sweeps/spectra-arithmetic"))
        .anyMatch(node -> node.op() == Unary.SQRT)
        .noneMatch(node -> node.op() instanceof Power && node.input(0).op() == Unary.SQRT);
  }

  @Test
  void overlappingFramesAreAddedWithoutIndicesUnlessTheyPileUp() {
    assertThat(nodes("sweeps/spectra-overlaps-core")).noneMatch(n -> n.op() instanceof PutSum);
    assertThat(nodes("piled-sum")).anyMatch(n -> n.op() instanceof PutSum);
  }
}
