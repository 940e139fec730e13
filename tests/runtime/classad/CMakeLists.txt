troupe_test(classad LINKS troupe_classad)
