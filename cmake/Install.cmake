# Nothing installed holds the prefix, so an installation can be moved.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tuner)
set_target_properties(tuner PROPERTIES EXPORT_NAME program)
install(TARGETS tuner tuner_runtime EXPORT tuner_targets)
install(DIRECTORY tuner/api/include/ TYPE INCLUDE)
install(EXPORT tuner_targets NAMESPACE tuner:: FILE tunerTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(tunerConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/tunerConfig.cmake cmake/TunerEmbed.cmake
              ${PROJECT_BINARY_DIR}/tunerConfigVersion.cmake
  DESTINATION ${package_folder})

set(data ${CMAKE_INSTALL_DATADIR})
install(DIRECTORY kernel_templates/ DESTINATION ${data}/tuner/templates)
install(DIRECTORY docs examples DESTINATION ${data}/doc/tuner PATTERN build EXCLUDE)
install(FILES README.md CHANGELOG.md DESTINATION ${data}/doc/tuner OPTIONAL)
install(FILES LICENSE DESTINATION ${data}/doc/tuner RENAME copyright)

install(FILES completion/tuner.bash DESTINATION ${data}/bash-completion/completions RENAME tuner)
install(FILES completion/tuner.fish DESTINATION ${data}/fish/vendor_completions.d)
# Under /usr, Debian's zsh looks only in the second.
foreach(folder IN ITEMS site-functions vendor-completions)
  install(FILES completion/tuner.zsh DESTINATION ${data}/zsh/${folder} RENAME _tuner)
endforeach()
