troupe_test(operations LINKS troupe_test_pool)
