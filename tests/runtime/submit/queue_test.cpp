#include "tests/runtime/submit/submit_fixture.hpp"

using troupe::testing::submit_fixture;
using troupe::testing::words;

BOOST_FIXTURE_TEST_SUITE(queue_statements, submit_fixture)

void check_jobs(const words& got, const words& wanted) {
  BOOST_TEST(got == wanted, boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(counters_follow_items_and_steps) {
  check_jobs(
      arguments("arguments = $(Item) $(Row) $(ItemIndex) $(Step) $(ProcId)\nqueue 1+1 in [1:] (x, y z)"),
      {"y|1|1|0|0", "y|1|1|1|1", "z|2|2|0|2", "z|2|2|1|3"});
}

BOOST_AUTO_TEST_CASE(a_macro_may_take_the_name_of_a_counter) {
  check_jobs(
      arguments("cluster = north\narguments = $(process) $(cluster) $(JobId)\nqueue process in (tt, ww)"),
      {"tt|north|42.0", "ww|north|42.1"});
}

BOOST_AUTO_TEST_CASE(slices_are_pythons) {
  const auto sliced = [this](const std::string& slice) {
    return arguments("arguments = $(n)\nqueue n in " + slice + " 0 1 2 3 4 5");
  };
  check_jobs(sliced("[::2]"), {"0", "2", "4"});
  check_jobs(sliced("[-3:-1]"), {"3", "4"});
  check_jobs(sliced("[-99:1]"), {"0"});
  check_jobs(sliced("[4::9223372036854775807]"), {"4"});
  check_jobs(sliced("[5:2]"), {});
  BOOST_TEST(says(refusal("queue n in [::0] 1 2"), "step above zero"));
}

BOOST_AUTO_TEST_CASE(rows_split_at_commas_and_blanks_and_the_last_variable_takes_the_rest) {
  check_jobs(arguments("arguments = \"'$(a)' '$(b)' '$(c)'\"\nqueue a b,c from (\n"
                       "1 2 3 4, 5\n # no row\n1 , 2\t3\n1,,3\nx y\x1fz, w\x1fv\n)"),
             {"1|2|3 4, 5", "1|2|3", "1||3", "x y|z, w|v"});
}

BOOST_AUTO_TEST_CASE(a_table_names_its_variables) {
  folder.write("t.csv", "site;run\nold town;7\n");
  check_jobs(arguments("arguments = \"'$(site)' $(run)\"\nqueue from table(sep=;) t.csv"), {"old town|7"});
  BOOST_TEST(says(refusal("queue from table t.csv"), "table(sep=;)"));
  folder.write("t.tsv", "a\tb\tc\r\n\t\tx, y\r\n");
  check_jobs(arguments("arguments = \"'$(a)' '$(b)' '$(c)'\"\nqueue from table(sep=tab) t.tsv"), {"||x, y"});
}

BOOST_AUTO_TEST_CASE(a_table_reads_the_same_however_it_was_saved) {
  for (const char* saved : {"1,a\n2,b\n",
                            "\xEF\xBB\xBF"
                            "1,a\r\n\r\n2,b",
                            "1,a\r2,b\r", " 1\ta \n,\n2, b\n\n"}) {
    folder.write("t.csv", saved);
    check_jobs(arguments("arguments = $(n) $(w)\nqueue n, w from t.csv"), {"1|a", "2|b"});
  }
}

BOOST_AUTO_TEST_CASE(doubtful_rows_are_named) {
  const auto about = [this](const char* rows) {
    folder.write("t.csv", rows);
    return warnings("arguments = $(n)\n+W = \"$(w)\"\nqueue n, w from t.csv");
  };
  BOOST_TEST(says(about("1;a\n"), "Semicolons"));
  BOOST_TEST(says(about("N,W\n1,a\n"), "header"));
  BOOST_TEST(says(about("#1,a\n"), "no comments"));
  BOOST_TEST(says(about("sep=,\n1,a\n"), "sets no separator"));
  BOOST_TEST(says(about("old town,7\n"), "table(csv)"));
  BOOST_TEST(says(about("1,a,\n"), "ends the row"));
  BOOST_TEST(about("1,a\n") == "");
  folder.write("t.csv", "\"1\",a\n");
  BOOST_TEST(says(refusal("+N = \"$(n)\"\nqueue n, w from t.csv"), "group nothing"));
}

BOOST_AUTO_TEST_CASE(matching_finds_each_name_once) {
  for (const char* name : {"b.in", "a 1.in", "d.in/x"}) folder.write(name, "");
  const std::string head = "arguments = \"'$(f)'\"\nqueue f matching ";
  check_jobs(arguments(head + "b* *.in"), {"b.in", "a 1.in", "d.in/"});
  check_jobs(arguments(head + "files (\n*.in\n)"), {"a 1.in", "b.in"});
  check_jobs(arguments(head + "dirs *.in"), {"d.in/"});
  check_jobs(arguments(head + "[bc].in"), {"b.in"});
  BOOST_TEST(says(warnings(head + "*.none"), "nothing matches '*.none'"));
  BOOST_TEST(says(refusal("use strict : true\n" + head + "*.none"), "nothing matches"));
}

BOOST_AUTO_TEST_CASE(a_row_may_set_a_command_and_use_another_variable) {
  check_jobs(arguments("queue tag, arguments from (\n  _0, go$(tag) $(Process)\n  _1, \"'a b'\"\n)"),
             {"go_0|0", "a b"});
}

BOOST_AUTO_TEST_CASE(later_statements_add_to_the_same_cluster) {
  folder.write("other.sh", "#!/bin/sh\n");
  const auto jobs =
      whole_jobs(expand("log = a\nqueue\nexecutable = other.sh\nlog =\n+New = 1\nqueue 0\nqueue"));
  BOOST_REQUIRE(jobs.size() == 2U);
  BOOST_TEST(jobs[1].string("Cmd").value() == (folder / "other.sh").string());
  BOOST_TEST(value(jobs[0], "strcat(isUndefined(UserLog), isUndefined(New))") == "\"falsetrue\"");
  BOOST_TEST(value(jobs[1], "strcat(isUndefined(UserLog), New)") == "\"true1\"");
}

BOOST_AUTO_TEST_CASE(the_command_line_goes_before_and_after_the_file) {
  file.preset = {{"a", "early"}, {"b", "early"}, {"c", "early"}};
  file.appended = {"c = $(c)+late"};
  file.queue = "2";
  check_jobs(arguments("b = file\narguments = $(a) $(b) $(c)"),
             {"early|file|early+late", "early|file|early+late"});
  BOOST_TEST(says(refusal("queue"), "-queue"));
}

BOOST_AUTO_TEST_CASE(too_many_jobs_are_refused_before_they_are_built) {
  configuration = "MAX_JOBS_PER_SUBMISSION = 5";
  BOOST_TEST(says(refusal("output = $(Cluster)\nqueue 2000000000 in (a b c)"), "6000000000 jobs"));
  BOOST_TEST(reservations == 0);
  BOOST_TEST(says(refusal("queue 3\nqueue 3"), "job.sub, line 3"));
  BOOST_TEST(expand("queue 3\nqueue 2").jobs.size() == 5U);
  BOOST_TEST(says(refusal("queue -1"), "no count"));
}

BOOST_AUTO_TEST_CASE(the_cluster_is_reserved_once_and_only_when_read) {
  BOOST_TEST(!expand("unread = $(Cluster)\noutput = $(Process)\nqueue 3").cluster.has_value());
  BOOST_TEST(reservations == 0);
  BOOST_TEST(expand("output = $(Cluster)\nerror = $(JobId)\nqueue 3").cluster.value() == 42);
  BOOST_TEST(reservations == 1);
}

BOOST_AUTO_TEST_CASE(a_job_holds_only_what_differs) {
  const auto cluster = expand("arguments = $(Process)\nrequest_cpus = $(n)\nqueue n in 1 1 4");
  BOOST_TEST(cluster.jobs[0].empty());
  BOOST_TEST(to_string(cluster.jobs[1]) == R"([ Args = "1" ])");
  BOOST_TEST(cluster.jobs[2].size() == 3U);
  BOOST_TEST(cluster.jobs[2].contains("Requirements"));
}

BOOST_AUTO_TEST_CASE(random_numbers_are_drawn_for_each_job) {
  const words seeds = arguments("seed = $RANDOM_INTEGER(1, 1000000000)\narguments = $(seed)\nqueue 20");
  BOOST_TEST(std::set<std::string>(seeds.begin(), seeds.end()).size() > 15U);
}

BOOST_AUTO_TEST_CASE(an_expression_that_is_evaluated_at_submission_draws_for_each_job) {
  for (const std::string line :
       {"+Seed = $INT(draw)", "+Seed = $REAL(draw)", "+Seed = $EVAL(draw)",
        "+Seed = \"$STRING(string($(draw)))\"", "priority = $(draw)\n+Seed = JobPrio"}) {
    std::set<std::string> seeds;
    for (const auto& each : whole_jobs(expand("draw = random(1000000000)\n" + line + "\nqueue 20")))
      seeds.insert(value(each, "Seed"));
    BOOST_TEST(seeds.size() > 15U, line);
  }
}

BOOST_AUTO_TEST_SUITE_END()
