troupe_test(scripted_workflow LINKS troupe_kit)
