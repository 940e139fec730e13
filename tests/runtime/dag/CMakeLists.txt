troupe_test(dag LINKS troupe_dag)
