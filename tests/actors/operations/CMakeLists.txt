troupe_test(operation_rules LINKS troupe_kit)
