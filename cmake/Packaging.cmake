# What `cmake --install` installs. package.sh makes the packages from the same rules.
include(GNUInstallDirs)
include(OpenApi)

set(package_files "${CMAKE_CURRENT_LIST_DIR}/package")

install(TARGETS troupe RUNTIME COMPONENT troupe)
install(FILES "${package_files}/troupe.conf.example" DESTINATION "${CMAKE_INSTALL_DATADIR}/troupe" COMPONENT troupe)
install(
  DIRECTORY "${PROJECT_SOURCE_DIR}/examples"
  DESTINATION "${CMAKE_INSTALL_DATADIR}/troupe"
  USE_SOURCE_PERMISSIONS
  COMPONENT troupe
  REGEX "/(results|scripted_test|__pycache__|\\.gitignore)$" EXCLUDE)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/docs" TYPE DOC COMPONENT troupe)
install(FILES "${PROJECT_SOURCE_DIR}/README.md" TYPE DOC COMPONENT troupe)

# troupe_install_generated(COMPONENT [EXCLUDE_FROM_ALL]) installs what generate.py makes of the program's help. That
# happens at installation, because the unit names the prefix, which `--prefix` may still change.
function(troupe_install_generated component)
  install(
    CODE "
      execute_process(
        COMMAND python3 \"${package_files}/generate.py\" ${component} \"$<TARGET_FILE:troupe>\"
                --prefix \"\${CMAKE_INSTALL_PREFIX}\" --bindir \"${CMAKE_INSTALL_BINDIR}\"
                --datadir \"${CMAKE_INSTALL_DATADIR}\" --destdir \"\$ENV{DESTDIR}\"
        OUTPUT_VARIABLE written OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
      string(REPLACE \"\\n\" \";\" written \"\${written}\")
      list(APPEND CMAKE_INSTALL_MANIFEST_FILES \${written})"
    COMPONENT ${component} ${ARGN})
endfunction()

troupe_install_generated(troupe)
# These would hide a real HTCondor's commands, so they come only with `--component condor`.
troupe_install_generated(condor EXCLUDE_FROM_ALL)
