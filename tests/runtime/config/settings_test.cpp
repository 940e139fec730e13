#include "runtime/config/settings.hpp"

#include <fmt/format.h>

#include "runtime/classad/ad.hpp"
#include "runtime/config/predefined.hpp"
#include "runtime/system/platform.hpp"
#include "tests/runtime/config/fixtures.hpp"
#include "tests/scratch_folder.hpp"

using namespace troupe;
using namespace troupe::testing;
using config::settings;

BOOST_AUTO_TEST_SUITE(settings_and_loading)

BOOST_AUTO_TEST_CASE(typed_values) {
  const auto read = settings::from_text(
      "N = 4 * $(HOUR)\nB = $(N) > 1\nR = 1 / 4.0\nL = a, b  c,\nE = Cpus > 1\nS = 1.5 Mb\nCLAIM_WORKLIFE =");
  BOOST_TEST(read.integer("n") == 14400);
  BOOST_TEST(read.boolean("B"));
  BOOST_TEST(read.real("R") == 0.25);
  BOOST_TEST(read.list("L").size() == 3U);
  BOOST_TEST(classad::evaluate(*read.expression("E"), {{"Cpus", 2}}).is_true());
  BOOST_TEST(read.bytes("S") == 1572864);
  BOOST_TEST(read.bytes("EVENT_FEED_MAX_BYTES") == 64 << 20);
  BOOST_TEST(!read.defined("CLAIM_WORKLIFE"));
  BOOST_TEST(read.integer("CLAIM_WORKLIFE") == 1200);
  BOOST_TEST(!read.expression("DISK"));
}

BOOST_AUTO_TEST_CASE(errors_name_the_knob_and_its_place) {
  const auto read = settings::from_text("\nNUM_CPUS = many\nMEMORY = 0\nSTART = (\nA = $(B)\nB = $(A)");
  BOOST_TEST(refuses([&] { read.integer("num_cpus"); },
                     "<Text>, line 2: NUM_CPUS = many: it must be a whole number"));
  BOOST_TEST(refuses([&] { read.boolean("NUM_CPUS"); }, "true or false"));
  BOOST_TEST(refuses([&] { read.bytes("NUM_CPUS"); }, "a size"));
  BOOST_TEST(refuses([&] { read.integer("MEMORY", 1); }, "line 3: MEMORY = 0: it must be at least 1"));
  BOOST_TEST(refuses([&] { read.expression("START"); }, "line 4: START = ("));
  BOOST_TEST(refuses([&] { read.string("A"); }, "line 5: A = $(B)"));
  BOOST_TEST(refuses([] { settings::from_text("N = 4 # four").integer("N"); }, "a line of its own"));
  BOOST_TEST(refuses([] { settings::from_text("N = 4\xC2\xA0* 2").integer("N"); }, "no-break space"));
  BOOST_TEST(refuses([] { settings::from_text("N =\xC2\xA0x"); }, "no-break space"));
  BOOST_TEST(refuses([&] { read.integer("ABSENT"); }, "ABSENT is not defined"));
}

BOOST_AUTO_TEST_CASE(subsystems) {
  const auto read = settings::from_text("A = all\nschedd.A = $(A) more\nB = <$(A)>\nsite.C = $(C)\nC = late");
  BOOST_TEST(read.string("B") == "<all>");
  BOOST_TEST(read.for_subsystem("SCHEDD").string("B") == "<all more>");
  BOOST_TEST(read.for_subsystem("STARTD").string("SUBSYSTEM") == "STARTD");
  BOOST_TEST(read.string("site.C") == "late");
}

BOOST_AUTO_TEST_CASE(predefined_macros) {
  const auto read = settings::from_text("NUM_CPUS = $(NUM_CPUS) * 2");
  BOOST_TEST(read.integer("NUM_CPUS") == detected_cpus() * 2);
  BOOST_TEST(read.string("UID_DOMAIN") == this_host().full_name);
  for (const auto name : config::predefined_names()) BOOST_TEST(read.defined(name), name);
}

BOOST_AUTO_TEST_CASE(sources_are_read_in_order) {
  const scratch_folder folder;
  folder.write("troupe.conf", "A = root\nLOCAL_CONFIG_FILE = $(CONFIG_ROOT)/one");
  for (const char* name : {"9", "10", "9~", ".conf", "#1.conf", "x.dpkg-old", "sub/1"}) {
    folder.write(fmt::format("config.d/{}", name), fmt::format("A += {}", name));
  }
  folder.write("one",
               "A += one\nLOCAL_CONFIG_FILE += $(CONFIG_ROOT)/two\nLOCAL_CONFIG_DIR = $(CONFIG_ROOT)/late");
  folder.write("two", "A += two");
  folder.write("late/1", "A += late");
  const scoped_variable ours("TROUPE_CONFIG", folder.path());
  const scoped_variable theirs("CONDOR_CONFIG", folder / "absent");
  const scoped_variable overriding("_condor_A", "$(A) environment");
  const auto read = settings::load();
  BOOST_TEST(read.string("A") == "root 10 9 one two late environment");
  BOOST_TEST(read.files().size() == 6U);
  BOOST_TEST(!read.personal());
}

BOOST_AUTO_TEST_CASE(missing_files) {
  const scratch_folder folder;
  BOOST_TEST(refuses([&] { settings::load_file(folder / "absent"); }, "absent does not exist"));
  const std::string text = "LOCAL_CONFIG_FILE = $(CONFIG_ROOT)/absent\n";
  BOOST_TEST(refuses([&] { settings::load_file(folder.write("a", text)); }, "a, line 1: LOCAL_CONFIG_FILE"));
  BOOST_TEST(settings::load_file(folder.write("b", text + "REQUIRE_LOCAL_CONFIG_FILE = no")).files().size() ==
             1U);
  BOOST_CHECK_NO_THROW(settings::from_text(text));
}

BOOST_AUTO_TEST_CASE(no_configuration_is_a_personal_pool, *boost::unit_test::precondition([](auto) {
                       return !std::filesystem::exists("/etc/troupe");
                     })) {
  const scoped_variable ours("TROUPE_CONFIG", std::nullopt);
  const scoped_variable theirs("CONDOR_CONFIG", "");
  const scoped_variable home("HOME", "/home/a $(b)");
  const scoped_variable relative("XDG_STATE_HOME", "relative");
  const auto read = settings::load();
  BOOST_TEST(read.personal());
  BOOST_TEST(read.string("SPOOL") == "/home/a $(b)/.local/state/troupe/spool");
  BOOST_TEST(read.list("DAEMON_LIST").size() == 5U);
  BOOST_TEST(read.integer("GATEWAY_PORT") == 0);
  const scoped_variable state("XDG_STATE_HOME", "/state");
  BOOST_TEST(settings::load().string("LOCAL_DIR") == "/state/troupe");
}

BOOST_AUTO_TEST_CASE(the_root_is_absolute_however_it_was_named) {
  const troupe::testing::scratch_folder site;
  site.write("pool.conf", "");
  const std::filesystem::path earlier = std::filesystem::current_path();
  std::filesystem::current_path(site.path());
  const std::string root = troupe::config::settings::load_file("pool.conf").string("CONFIG_ROOT");
  std::filesystem::current_path(earlier);
  BOOST_TEST(root == site.path().native());
}

BOOST_AUTO_TEST_SUITE_END()
