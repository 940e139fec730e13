troupe_test(queue LINKS troupe_queue)
