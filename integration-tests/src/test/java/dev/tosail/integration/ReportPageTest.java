package dev.tosail.integration;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code report.html} in headless Chromium, which is the program {@code chromium} on the PATH. */
@Tag("chromium")
class ReportPageTest {
  private static final String MARKUP =
      "</script><img src=x onerror=alert(1)><!-- $0 /* include page";

  /** Runs before the page's own script. */
  private static final String HARNESS =
      """
      <script>
      const said = [];
      const say = (...words) => said.push(words.join(" "));
      const all = (selector) => [...document.querySelectorAll(selector)];
      const text = (selector) => all(selector).filter((e) => !e.closest("[hidden]")).map((e) => e.textContent).join("|");
      const click = (selector, part) =>
        all(selector).find((e) => e.textContent.includes(part)).dispatchEvent(new MouseEvent("click"));
      const type = (selector, value) => Object.assign(all(selector)[0], { value }).dispatchEvent(new Event("input"));
      onerror = (message) => say("error", message);
      document.onsecuritypolicyviolation = (event) => say("loads", event.blockedURI);
      onload = () => { try { %s } catch (e) { say(e.stack); } document.title = "said:" + encodeURIComponent(said.join("\\n")); };
      </script>
      """;

  @TempDir Path folder;

  /** What some steps on a page say, and any error on it. */
  private List<String> browse(String page, String steps) throws Exception {
    Path file =
        Files.writeString(
            folder.resolve("page.html"),
            page.replace("<body>", "<body>" + HARNESS.formatted(steps)));
    List<String> flags =
        Lists.newArrayList(
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--window-size=1280,900",
            "--user-data-dir=" + folder.resolve("profile"),
            "--dump-dom",
            file.toUri().toString());
    if (System.getProperty("user.name").equals("root")) {
      flags.add("--no-sandbox");
    }
    Script.Outcome outcome =
        new Script(folder, Path.of("chromium"), flags.toArray(String[]::new))
            .with("HOME", folder)
            .run();
    Matcher said = Pattern.compile("<title>said:(.*)</title>").matcher(outcome.out());
    assertThat(said.find()).as(outcome.err()).isTrue();
    return URLDecoder.decode(said.group(1), StandardCharsets.UTF_8).lines().toList();
  }

  private String page() throws IOException {
    return Files.readString(folder.resolve("report.html"));
  }

  @Test
  void answersThenSortsFiltersAndZooms() throws Exception {
    Json report = Json.parse(Command.compile("unet", "ethos-u55-128", folder, "--json").out());
    List<String> said =
        browse(
            page(),
            """
            say(all(".answer strong")[0].textContent, all(".chart").length, all(".node").length);
            type(".answer input", report.cycles / 2000); say(text("#time"));
            click("#layers th button", "Cycles"); say(all("#layers .link")[0].textContent);
            click("#layers th button", "Cycles"); say(all("#layers .link")[0].textContent == "decoder.0");
            type("#layers input", "SIGNED"); say(text("#layers .link"));
            click("#layers .link", "signed"); say(text(".node.selected title"), text(".details h3"));
            const width = () => all(".viewport svg")[0].getBoundingClientRect().width;
            const before = width(); click("#graph button", "+"); say((width() / before).toFixed(2));
            """);
    assertThat(said)
        .containsExactly(
            "Yes 3 " + report.list("layers").size(),
            "2",
            "decoder.0",
            "false",
            "signed",
            "signed signed",
            "1.25");
  }

  @Test
  void aFallbackHasItsReasonAndANameStaysText() throws Exception {
    Path model = Files.copy(Command.example("argmax", "model.pt2"), folder.resolve("<b>.pt2"));
    try (FileSystem zip = FileSystems.newFileSystem(model)) {
      Path program = zip.getPath("model/models/model.json");
      Files.writeString(
          program, Files.readString(program).replace(",embedding,", "," + MARKUP + ","));
    }
    Command.run(
        "compile",
        model,
        "--calibration",
        Command.example("argmax", "calibration.npz"),
        "--target",
        "tosa-1.0+int+u55",
        "--output",
        folder);
    List<String> said =
        browse(
            page(),
            """
            say(text("h1"), all(".answer strong")[0].textContent, all("img, b").length);
            say(text(".node.cpu title")); say(text("#advice .link")); say(text(".details .why"));
            """);
    assertThat(said).hasSize(4).startsWith("<b>.pt2 on tosa-1.0+int+u55 No 0", MARKUP, MARKUP);
    assertThat(said.get(3)).contains("looks up by index");
  }

  @Test
  void aDeepModelStartsAsItsBlocksAndOpensWithoutOverlaps() throws Exception {
    Command.compile("unet", "tosa-1.0+int", folder);
    // Thirty blocks of a hundred layers, with skip connections, and an input that all blocks read.
    String deepen =
        """
        report.layers = [report.layers[0], ...Array.from({ length: 3000 }, (_, i) => ({
          ...report.layers[1], name: `n${i}`, module: `blocks.${Math.floor(i / 100)}.part${Math.floor(i / 10) % 10}`,
          reads: i % 100 == 50 ? [0, i] : i % 5 == 4 ? [i - 3, i - 1, i] : i % 5 == 3 ? [i - 1] : [i] }))];
        const ACCELERATOR\
        """;
    List<String> said =
        browse(
            page().replace("const ACCELERATOR", deepen),
            """
            say(all(".node").length);
            click(".node", "blocks.7"); say(all(".node").length);
            click(".details button", "Close"); say(all(".node").length);
            click("#graph button", "More"); click("#graph button", "More"); say(all(".node").length);
            const boxes = all(".node").map((node) => node.getBoundingClientRect());
            say(boxes.some((a, i) => boxes.slice(0, i).some((b) => a.top == b.top && a.left < b.right && b.left < a.right)));
            """);
    assertThat(said).containsExactly("31", "40", "31", "3001", "false");
  }
}
