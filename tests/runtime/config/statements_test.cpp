#include <fmt/format.h>

#include "tests/runtime/config/fixtures.hpp"
#include "tests/scratch_folder.hpp"

using namespace troupe;
using namespace troupe::testing;

BOOST_FIXTURE_TEST_SUITE(statements, macro_table)

BOOST_AUTO_TEST_CASE(lines_are_joined_and_keep_their_numbers) {
  config::line_reader lines("# note \\\n\n  a \\ \n# skipped\n  b\\\nc\nd \\\n\ne # kept \\", "f");
  for (const auto& [text, line] : {std::pair{"a bc", 3}, {"d", 7}, {"e # kept", 9}}) {
    BOOST_TEST(lines.next().value() == text);
    BOOST_TEST(lines.where().line == line);
  }
  BOOST_TEST(!lines.next());
}

BOOST_AUTO_TEST_CASE(files_as_people_save_them) {
  for (const char* text : {"\xEF\xBB\xBF"
                           "A = 1 \\\r\n 2\r\n",
                           "A = 1 \\\r 2\r", "a=1 \\\r\r\n2"}) {
    values.clear();
    read(text);
    BOOST_TEST(values["A"] == "1 2");
  }
  BOOST_TEST(refuses(
      [&] {
        read(
            std::string("\xFF\xFE"
                        "A\0",
                        4));
      },
      "test.conf is saved as UTF-16"));
  BOOST_TEST(refuses([&] { read(std::string("A\0=\0", 4)); }, "UTF-16"));
  BOOST_TEST(refuses([&] { read("\nA\xC2\xA0= 1"); }, "test.conf, line 2: this line holds a no-break space"));
}

BOOST_AUTO_TEST_CASE(self_references_take_the_present_value) {
  read("A = $(A:one)\nA = $(a) $(B) $(C:$(A))\nP = /x/y.z\nP = $Fn(P)\nN = 2 * 3\nN = $INT(N,%02d)");
  BOOST_TEST(values["A"] == "one $(B) $(C:one)");
  BOOST_TEST(values["P"] == "y");
  BOOST_TEST(values["N"] == "06");
  BOOST_TEST(refuses([&] { read("G = x\n" + repeated("G = $(G)$(G)\n", 64)); }, "limit of 16 MiB"));
}

BOOST_AUTO_TEST_CASE(appending_and_blocks) {
  read("A += 1\nA += 2\nA +,= 3\nA +&&= 4\nT @=end\n one\n if x\n@other\n@end\nK = B\n$(K)_2 = computed");
  BOOST_TEST(values["A"] == "1 2,3 && 4");
  BOOST_TEST(values["T"] == "one\nif x\n@other");
  BOOST_TEST(values["B_2"] == "computed");
  BOOST_TEST(refuses([&] { read("\nT @=end\ntext"); }, "begins on line 2 has no closing @end"));
}

BOOST_AUTO_TEST_CASE(conditions) {
  values = {{"set", "0"}, {"empty", ""}, {"big", "3 > 2"}};
  const auto holds = [&](const char* condition) {
    read(fmt::format("if {}\nR = yes\nelse\nR = no\nendif", condition));
    return values["R"] == "yes";
  };
  for (const char* condition :
       {"TRUE", "yes", "0.5", "-1", "! $(set)", "defined set", "defined $(set)", "$INT(big)",
        "version >= 8.4", "version == 25.7", "version<99.0.0", "!$(missing)"}) {
    BOOST_TEST(holds(condition), condition);
  }
  for (const char* condition :
       {"no", "0", "defined empty", "defined $(missing)", "version > 25.7", "defined use A:b"}) {
    BOOST_TEST(!holds(condition), condition);
  }
  for (const char* condition : {"set", "$(big)", "version >= new", "defined a b"}) {
    BOOST_TEST(refuses([&] { holds(condition); }, "not a valid condition"));
  }
}

BOOST_AUTO_TEST_CASE(branches_nest_and_untaken_ones_are_not_read) {
  read(
      "if false\n if nonsense\n error : no\n else\n A = 0\n endif\n T @=x\n endif\n @x\nelif true\n A = "
      "1\nelif nonsense\nelse\n A = 2\nendif");
  BOOST_TEST(values["A"] == "1");
  BOOST_TEST(refuses([&] { read("\nif true\nA = 1\n"); }, "line 2: this 'if' has no 'endif'"));
  BOOST_TEST(refuses([&] { read("else"); }, "has no 'if'"));
  BOOST_TEST(refuses([&] { read("if 1\nelse\nelif 1\nendif"); }, "line 3: 'elif' cannot follow 'else'"));
  BOOST_TEST(refuses([&] { read("if 1\nelse if 1\nendif"); }, "write 'elif'"));
}

BOOST_AUTO_TEST_CASE(includes) {
  const scratch_folder folder;
  values["D"] = folder.path();
  folder.write("inner", "A = $(A) inner\nbroken line");
  folder.write("loop", "include : $(D)/loop");
  folder.write("make", "#!/bin/sh\necho \"B = $1\"\nexit $2");
  BOOST_TEST(
      refuses([&] { read("A = outer\ninclude : $(D)/inner"); }, "inner, line 2: expected NAME = VALUE"));
  BOOST_TEST(values["A"] == "outer inner");
  BOOST_TEST(refuses([&] { read("include : $(D)/loop"); }, "nest deeper than the limit of 20"));
  BOOST_TEST(
      refuses([&] { read("include ifexist : $(D)/none\ninclude : $(D)/none"); }, "line 2: cannot include"));
  BOOST_TEST(refuses([&] { read("include command : $(D)/make 1 3"); }, "exited with status 3"));
  read("include : \"$(D)/make 'it''s one' 0\" |");
  BOOST_TEST(values["B"] == "it's one");
  read(
      "include command into $(D)/cache : $(D)/make first 0\ninclude command into $(D)/cache : $(D)/make "
      "second 0");
  BOOST_TEST(values["B"] == "first");
  for (const char* line : {"include : $(D)/inner", "include command : $(D)/make 1 0"}) {
    BOOST_TEST(refuses([&] { read(line, {}, config::sealed_surroundings()); }, "expanded here cannot"));
  }
}

BOOST_AUTO_TEST_CASE(templates_take_arguments) {
  config::dialect language;
  language.find_template = [](std::string_view, std::string_view name) -> std::optional<std::string> {
    if (name == "args") return "R += [$(0#) $(1) $(2?) $(2:$(1)) <$(2+)>]";
    if (name == "fork") return "N += x\nif ! $INT(DEEP)\nuse T : fork, fork\nendif";
    return std::nullopt;
  };
  read("use T : args(a), args (f(1, 2), b, c)", language);
  BOOST_TEST(values["R"] == "[1 a 0 a <>] [3 f(1, 2) 1 b <b, c>]");
  BOOST_TEST(refuses([&] { read("\nuse T : other", language); }, "line 2: Troupe has no template T:other"));
  BOOST_TEST(
      refuses([&] { read("DEEP = 0\nuse T : fork", language); }, "line 2: use T:fork: includes nest deeper"));
}

BOOST_AUTO_TEST_CASE(messages) {
  const auto others = read("A = 1\nwarning : A is $(A)");
  BOOST_TEST(others.at(0).value == "A is 1");
  BOOST_TEST(refuses([&] { read("error 3 : stop at $(A)"); }, "test.conf, line 1: stop at 1"));
  BOOST_TEST(refuses([&] { read("A-B = 1"); }, "'A-B' is not a valid name"));
}

BOOST_AUTO_TEST_CASE(the_submit_dialect) {
  config::dialect language;
  language.submit = true;
  const auto others =
      read("+Tag = 1\n+Gone = 1\n-Gone\nerror = e:1\nqueue\nqueue x in (a=b)\nqueue x from [1:] f", language);
  BOOST_TEST(values["MY.Tag"] == "1");
  BOOST_TEST(values["MY.Gone"] == "");
  BOOST_TEST(values["error"] == "e:1");
  BOOST_REQUIRE(others.size() == 3U);
  BOOST_TEST(others[1].value == "queue x in (a=b)");
  BOOST_TEST(others[2].where.line == 7);

  config::statement_reader reader("queue x from (\n if a\n)", "f", *this, config::sealed_surroundings(),
                                  language);
  reader.next();
  BOOST_TEST(reader.next_line().value() == "if a");
}

BOOST_AUTO_TEST_SUITE_END()
