package dev.tosail.integration;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReadmeTest {
  private static final Pattern BLOCK = Pattern.compile("(?ms)^```\\w*\\R(.*?)^```");

  @Test
  void theFirstCommandPrintsWhatIsShownAndNothingElse(@TempDir Path folder) throws IOException {
    List<String> blocks =
        BLOCK
            .matcher(Files.readString(Script.REPOSITORY.resolve("README.md")))
            .results()
            .map(block -> block.group(1))
            .toList();
    Path output = folder.resolve("out");
    Script.Outcome outcome =
        Command.run(
            Splitter.on(' ')
                .splitToStream(blocks.get(0).strip())
                .skip(1)
                .map(
                    word ->
                        word.equals("out")
                            ? output
                            : word.contains("/") ? Script.REPOSITORY.resolve(word) : word)
                .toArray());
    assertThat(outcome.err()).isEmpty();
    assertThat(outcome.out().replace(output.toString(), "out").replace(Script.REPOSITORY + "/", ""))
        .isEqualToNormalizingNewlines(blocks.get(1));
  }
}
