#include "runtime/eventlog/events.hpp"

#include <boost/test/unit_test.hpp>

#include "runtime/eventlog/event_ad.hpp"

using namespace troupe;
using namespace troupe::eventlog;

BOOST_AUTO_TEST_SUITE(writing)

constexpr std::time_t noon = 1769860800;  // 2026-01-31 12:00:00 UTC

/// Without the time, which depends on the zone.
std::string written(const event& what) {
  std::string log;
  append_event(log, {7, 1234}, noon, what);
  return log.erase(log.find(") ") + 2, 20);
}

terminated full_termination() {
  return {{false, 3},
          "",
          {{90061, 2}, 10, 20},
          {{90062, 4}, 30, 40},
          {{"Cpus", 0.5, 1, 1}, {"Disk", 25, 1024, 12345678901}, {"Memory", std::nullopt, 128, 128}}};
}

BOOST_AUTO_TEST_CASE(headers) {
  std::string log;
  append_header(log, 5, {12, 0}, noon, {.utc = true});
  append_header(log, 12, {1234, 5}, noon, {.utc = true, .iso_date = false});
  BOOST_TEST(log == "005 (012.000.000) 2026-01-31 12:00:00Z 012 (1234.005.000) 01/31 12:00:00Z ");
}

BOOST_AUTO_TEST_CASE(short_events) {
  BOOST_TEST(written(submitted{"<127.0.0.1:9>", "DAG Node: A", ""}) ==
             "000 (007.1234.000) Job submitted from host: <127.0.0.1:9>\n    DAG Node: A\n...\n");
  BOOST_TEST(written(executing{"<h>", "slot1_1@h", "/x/\"1\"", 2, 1024, 128}) ==
             "001 (007.1234.000) Job executing on host: <h>\n\tSlotName: slot1_1@h\n"
             "\tCondorScratchDir = \"/x/\\\"1\\\"\"\n\tCpus = 2\n\tDisk = 1024\n\tMemory = 128\n...\n");
  BOOST_TEST(written(image_size{9, 1, 8}) ==
             "006 (007.1234.000) Image size of job updated: 9\n\t1  -  MemoryUsage of job (MB)\n"
             "\t8  -  ResidentSetSize of job (KB)\n...\n");
  BOOST_TEST(written(shadow_exception{"lost", 1, 2}) ==
             "007 (007.1234.000) Shadow exception!\n\tlost\n\t1  -  Run Bytes Sent By Job\n"
             "\t2  -  Run Bytes Received By Job\n...\n");
  BOOST_TEST(written(aborted{"by ada"}) == "009 (007.1234.000) Job was aborted.\n\tby ada\n...\n");
  BOOST_TEST(written(held{"", 13, 2}) ==
             "012 (007.1234.000) Job was held.\n\tReason unspecified\n\tCode 13 Subcode 2\n...\n");
  BOOST_TEST(written(released{}) == "013 (007.1234.000) Job was released.\n...\n");
}

BOOST_AUTO_TEST_CASE(termination) {
  BOOST_TEST(written(full_termination()) ==
             "005 (007.1234.000) Job terminated.\n"
             "\t(1) Normal termination (return value 3)\n"
             "\t\tUsr 1 01:01:01, Sys 0 00:00:02  -  Run Remote Usage\n"
             "\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  Run Local Usage\n"
             "\t\tUsr 1 01:01:02, Sys 0 00:00:04  -  Total Remote Usage\n"
             "\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  Total Local Usage\n"
             "\t10  -  Run Bytes Sent By Job\n"
             "\t20  -  Run Bytes Received By Job\n"
             "\t30  -  Total Bytes Sent By Job\n"
             "\t40  -  Total Bytes Received By Job\n"
             "\tPartitionable Resources :    Usage  Request   Allocated \n"
             "\t   Cpus                 :     0.50        1           1 \n"
             "\t   Disk (KB)            :    25        1024 12345678901 \n"
             "\t   Memory (MB)          :               128         128 \n"
             "\n"
             "\tJob terminated of its own accord at 2026-01-31T12:00:00Z with exit-code 3.\n"
             "...\n");
}

BOOST_AUTO_TEST_CASE(eviction) {
  const std::string usage =
      "\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  Run Remote Usage\n"
      "\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  Run Local Usage\n"
      "\t0  -  Run Bytes Sent By Job\n\t0  -  Run Bytes Received By Job\n";
  BOOST_TEST(written(evicted{{}, std::nullopt, "stopping", 1000, 2, {}}) ==
             "004 (007.1234.000) Job was evicted. Code 1000 Subcode 2\n\t(0) CPU times\n" + usage +
                 "\tReason: stopping\n...\n");
  BOOST_TEST(written(evicted{{}, exit_status{true, 9}, "again", 0, 0, {}}) ==
             "004 (007.1234.000) Job was evicted.\n\t(0) Job terminated and was requeued\n" + usage +
                 "\t(0) Abnormal termination (signal 9)\n\t(0) No core file\n\tagain\n...\n");
}

BOOST_AUTO_TEST_CASE(text_cannot_forge_an_event) {
  const std::string forged = "005 (008.000.000) 2026-01-31 12:00:00 Job terminated.";
  for (const std::string& text : {"x\n...\n" + forged + "\n...", forged, std::string("..."),
                                  "\r...\r" + forged, std::string(5'000'000, 'x')}) {
    for (const event& what : {event(held{text, 1, 0}), event(submitted{text, text, text}),
                              event(executing{text, text, text, 1, 1, 1})}) {
      std::string log;
      append_event(log, {7, 0}, noon, what);
      BOOST_TEST(log.find("005 (008.") == std::string::npos);
      BOOST_TEST(log.find("\t...") == std::string::npos);
      reader events("log");
      events.feed(log);
      const record only = events.next().value();
      BOOST_TEST(only.job.cluster == 7);
      BOOST_TEST(only.end_offset == log.size());
    }
  }
}

BOOST_AUTO_TEST_CASE(events_read_back_as_ads) {
  std::string log;
  append_event(log, {7, 1}, noon, full_termination());
  append_event(log, {7, 2}, noon, held{"no input", 13, 2});
  reader events("log");
  events.feed(log);
  const auto ended = to_ad(events.next().value(), true);
  BOOST_TEST(ended.string("EventTime").value() == "2026-01-31T12:00:00Z");
  BOOST_TEST(ended.integer("ReturnValue").value() == 3);
  BOOST_TEST(ended.integer("TotalSentBytes").value() == 30);
  BOOST_TEST(ended.real("CpusUsage").value() == 0.5);
  BOOST_TEST(ended.integer("Disk").value() == 12345678901);
  BOOST_TEST(ended.integer("RequestMemory").value() == 128);
  BOOST_TEST(!ended.contains("MemoryUsage"));
  const auto stopped = to_ad(events.next().value(), true);
  BOOST_TEST(stopped.string("HoldReason").value() == "no input");
  BOOST_TEST(stopped.integer("HoldReasonSubCode").value() == 2);
}

BOOST_AUTO_TEST_SUITE_END()
