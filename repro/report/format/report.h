// A report for people, said once and written for a terminal, as a web page or as Markdown.
//
// Every report gives the answer, then what to do, then the evidence. All text is taken as it comes, from a
// log if need be: each form escapes it, and sets what stands between backticks as code. A block with nothing
// in it leaves no trace, so callers need not check.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "report/format/html.h"
#include "report/format/terminal.h"

namespace gpurepro::inline report {

// A few words: a label, a cell of a table, a paragraph.
struct Phrase {
  Phrase() = default;
  Phrase(std::string words, Tone their_tone = Tone::plain) : text(std::move(words)), tone(their_tone) {}
  Phrase(std::string_view words, Tone their_tone = Tone::plain) : text(words), tone(their_tone) {}
  Phrase(const char* words, Tone their_tone = Tone::plain) : text(words), tone(their_tone) {}

  std::string text;
  Tone tone = Tone::plain;
  bool code = false;  // all of it, whatever backticks it holds; never wrapped, so that it can be copied
};

Phrase code_phrase(std::string text);

// A terminal shows at most this many of a block's entries, and counts the rest. The other forms show all.
constexpr size_t all_shown = SIZE_MAX;

// The answer. Its first line is kept whole, so that a script can pass it on.
struct Headline {
  Tone tone = Tone::plain;
  std::string line;
  std::vector<std::string> sentences;
  bool wrapped = false;  // the line is advice for people alone, and may be long
};

struct Paragraph {
  Phrase words;
};

struct Listing {
  std::vector<std::string> items;
  bool numbered = false;
  size_t most_shown = all_shown;
};

// Labels down the side, each with a line or more.
struct Labelled {
  struct Entry {
    Phrase label;
    std::vector<Phrase> lines;
    size_t most_shown = all_shown;
  };
  std::vector<Entry> entries;

  Labelled& add(Phrase label, Phrase line);
  Labelled& add_all(Phrase label, const std::vector<std::string>& lines, size_t most_shown = all_shown);
};

struct Table {
  using Row = std::vector<Phrase>;

  std::vector<std::string> headings;  // may be empty
  std::string alignment;              // an 'l' or an 'r' for each column
  std::vector<Row> rows;
  size_t most_shown = all_shown;
  bool stacked = false;  // the cells are too long for a terminal's columns, so each gets its own line there

  Table without_empty_columns() const;
};

// Whole lines, kept as they are.
struct Verbatim {
  std::string text;
  std::string language = "text";
};

// What each medium draws in its own way. Either may be absent; Markdown takes the terminal's drawing.
struct Figure {
  Html on_page;
  std::function<std::string(const Terminal&)> in_terminal;
};

struct Block;
using Blocks = std::vector<Block>;

struct Section {
  Phrase heading;
  Blocks body;
  Phrase mark;  // a word before the heading, such as an outcome; with one, even an empty section shows
};

// Detail that a reader of the web page opens on demand. A terminal shows only the `hint`, and Markdown, which
// must fit in a ticket, nothing.
struct Folded {
  std::string summary;
  Blocks body;
  std::string hint;
};

using BlockKind =
    std::variant<Headline, Paragraph, Listing, Labelled, Table, Verbatim, Figure, Section, Folded>;
struct Block {
  template <class Kind>
    requires(!std::is_same_v<Kind, Block> && std::is_class_v<Kind> && std::is_aggregate_v<Kind>)
  Block(Kind made) : kind(std::move(made)) {}

  BlockKind kind;
};

Blocks& operator+=(Blocks& blocks, Blocks more);
inline Blocks operator+(Blocks blocks, Blocks more) { return std::move(blocks += std::move(more)); }

// What qualifies the answer, and what to do next. Both come before the evidence.
Section warnings_section(std::vector<std::string> warnings);
Section next_section(std::vector<std::string> steps);

struct Report {
  std::string title;  // a terminal leaves it out, since the command was just typed there
  Blocks blocks;
};

std::string as_text(const Report& report, const Terminal& terminal);

// A whole document that loads nothing, runs nothing, and follows the reader's light or dark setting.
std::string as_html(const Report& report);

// In GitHub's flavour, ready to paste into an issue. It mentions nobody.
std::string as_markdown(const Report& report);

}  // namespace gpurepro::inline report
