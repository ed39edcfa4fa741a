// Holds README.md and docs/ to the program. A page's ```sh blocks run in order, in one folder.
#include <gmock/gmock.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <iterator>
#include <sstream>

#include "support/paths.h"
#include "support/process.h"
#include "text/text_file.h"

namespace gpurepro::testing {
namespace {

namespace fs = std::filesystem;

struct PageBlock {
  size_t line = 0;
  std::string text;
};

std::string text_of_page(const fs::path& page) { return read_text_file(source_folder() / page, 1 << 20); }

std::vector<PageBlock> blocks_of(const std::string& page, std::string_view fence) {
  const std::string text = text_of_page(page);
  std::vector<PageBlock> blocks;
  bool inside = false;
  size_t number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    if (trim(line).starts_with("```")) {
      inside = trim(line) == fence;
      if (inside) blocks.push_back({number});
    } else if (inside) {
      blocks.back().text.append(line).append("\n");
    }
  }
  return blocks;
}

std::vector<std::string> pages_in(const std::string& folder) {
  std::vector<std::string> pages;
  for (const auto& entry : fs::directory_iterator(source_folder() / folder)) {
    if (entry.path().extension() == ".md") pages.push_back(folder + "/" + entry.path().filename().string());
  }
  std::ranges::sort(pages);
  return pages;
}

std::vector<std::string> pages_of_the_manual() {
  std::vector<std::string> pages = pages_in("docs");
  std::ranges::copy(pages_in("docs/walkthroughs"), std::back_inserter(pages));
  return pages;
}

std::vector<std::string> pages_with_shell_blocks() {
  std::vector<std::string> pages = pages_in("docs");
  pages.emplace_back("README.md");
  std::erase_if(pages, [](const std::string& page) { return blocks_of(page, "```sh").empty(); });
  return pages;
}

// Like the repository's root, but writable, and already built: this test runs inside scripts/test.
void imitate_checkout(const ScratchFolder& folder) {
  for (const char* name : {"deploy", "docs", "examples", "scenarios", "schemas", "tests"}) {
    fs::create_directory_symlink(source_folder() / name, folder / name);
  }
  fs::create_directory_symlink(build_folder(), folder / "build");
  for (const char* name : {"scripts/build", "scripts/test"}) {
    fs::permissions(folder.write(name, "#!/bin/sh\n"), fs::perms::owner_all);
  }
}

class DocsPage : public ::testing::TestWithParam<std::string> {};

TEST_P(DocsPage, ShowsCommandsThatSucceedWithNoGpu) {
  const ScratchFolder folder;
  imitate_checkout(folder);
  const Variables variables = {{"PATH", build_folder().string() + ":" + std::getenv("PATH")},
                               {"CUDA_VISIBLE_DEVICES", ""}};
  for (const auto& [line, text] : blocks_of(GetParam(), "```sh")) {
    const Finished run =
        Process({"bash", "-exc", "cd " + shell_quoted(folder.path().string()) + "\n" + text}, variables)
            .wait();
    EXPECT_EQ(run.exit_code, 0) << GetParam() << ":" << line << "\n" << run;
  }
}

class Walkthrough : public ::testing::TestWithParam<std::string> {};

// Each line is a command, which exits 0 unless it ends in "# exits N". The page's script in walkthroughs/
// supplies the job and the fake machine.
TEST_P(Walkthrough, RunsOnTheFakeStackAndPrintsWhatItShows) {
  const ScratchFolder folder;
  const Variables variables = {{"BUILD", build_folder()},
                               {"SOURCE", source_folder()},
                               {"PAGE", fs::path(GetParam()).stem()},
                               {"WORK", folder.path()}};
  std::string printed;
  for (const auto& [line, text] : blocks_of(GetParam(), "```sh")) {
    for (const std::string_view command : split(trim(text), '\n')) {
      constexpr std::string_view mark = "# exits ";
      const size_t at = command.find(mark);
      const int expected =
          at == std::string_view::npos ? 0 : std::stoi(std::string(command.substr(at + mark.size())));
      const Finished run =
          Process({source_folder() / "tests/cli/walkthroughs/run", std::string(command)}, variables).wait();
      ASSERT_EQ(run.exit_code, expected) << GetParam() << ":" << line << ": " << command << "\n" << run;
      printed += run.out + run.err;
    }
  }
  ASSERT_THAT(printed, ::testing::Not(::testing::IsEmpty()));
  for (const auto& [line, text] : blocks_of(GetParam(), "```text"))
    EXPECT_THAT(printed, ::testing::HasSubstr(text)) << GetParam() << ":" << line;
}

TEST(Readme, ShowsHowTheReportsOfItsExamplesReallyBegin) {
  const std::vector<PageBlock> shown = blocks_of("README.md", "```text");
  const Words logs = {"examples/tensorflow-scratch.log", "examples/pytorch-attention.log"};
  ASSERT_EQ(shown.size(), logs.size());
  for (size_t i = 0; i < logs.size(); ++i) {
    const Finished run = gpurepro({"triage", source_folder() / logs[i], "--no-replay"});
    EXPECT_THAT(run.out, ::testing::StartsWith(shown[i].text));
  }
}

TEST(Manual, HasAtMost14000Words) {
  std::stringstream text;
  for (const std::string& page : pages_of_the_manual()) text << text_of_page(page);
  EXPECT_LE(std::distance(std::istream_iterator<std::string>(text), {}), 14'000);
}

// The anchors that GitHub gives to a page's headings.
Words anchors_of(const fs::path& page) {
  const std::string text = text_of_page(page);
  Words anchors;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with('#')) continue;
    std::string& anchor = anchors.emplace_back();
    for (const unsigned char letter : line.substr(line.find(' ') + 1)) {
      if (letter == ' ' || letter == '-') anchor += '-';
      if (std::isalnum(letter) != 0) anchor += static_cast<char>(std::tolower(letter));
    }
  }
  return anchors;
}

TEST(Manual, LinksOnlyToFilesAndHeadingsThatExist) {
  std::vector<std::string> pages = pages_of_the_manual();
  pages.insert(pages.end(),
               {"README.md", "CHANGELOG.md", "CONTRIBUTING.md", "bench/README.md", "knowledge/README.md"});
  for (const std::string& page : pages) {
    const std::string text = text_of_page(page);
    for (size_t at = text.find("]("); at != std::string::npos; at = text.find("](", at + 2)) {
      const std::string link = text.substr(at + 2, text.find(')', at) - at - 2);
      if (link.starts_with("https:")) continue;
      const size_t hash = link.find('#');
      const fs::path target =
          hash == 0 ? fs::path(page) : fs::path(page).parent_path() / link.substr(0, hash);
      ASSERT_TRUE(fs::exists(source_folder() / target)) << page << ": " << link;
      if (hash == std::string::npos) continue;
      EXPECT_THAT(anchors_of(target), ::testing::Contains(link.substr(hash + 1))) << page << ": " << link;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Docs, Walkthrough, ::testing::ValuesIn(pages_in("docs/walkthroughs")));
INSTANTIATE_TEST_SUITE_P(Docs, DocsPage, ::testing::ValuesIn(pages_with_shell_blocks()));

}  // namespace
}  // namespace gpurepro::testing
