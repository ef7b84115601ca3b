package dev.tosail.internal.cli;

import picocli.CommandLine.Help.Ansi;

/** The word that begins a message. It is coloured if the launcher has found a terminal for it. */
enum Label {
  OK("ok", "green"),
  NOTE("note", "cyan"),
  WARNING("warning", "yellow"),
  ON_CPU("on the CPU", "yellow"),
  ERROR("error", "red");

  static final Ansi ANSI = Boolean.getBoolean("tosail.colour") ? Ansi.ON : Ansi.OFF;

  private final String word;
  private final String colour;

  Label(String word, String colour) {
    this.word = word;
    this.colour = colour;
  }

  /** A line with this label. The message is no markup. */
  String before(Object message) {
    return ANSI.string("@|bold," + colour + " " + word + ":|@") + " " + message;
  }
}
