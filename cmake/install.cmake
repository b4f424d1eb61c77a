# What `cmake --install` installs. The tree holds no path to itself, so it can be moved.
include(CMakePackageConfigHelpers)

# The component "runtime": the program, and with it the recorder, whose rules are in recorder/.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)
set_target_properties(scout-cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)  # to a site's MPI and OTF2
configure_file(docs/scout.1.in scout.1 @ONLY)
install(TARGETS scout-cli)
install(FILES ${PROJECT_BINARY_DIR}/scout.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES CHANGELOG.md TYPE DOC)
install(FILES README.md TYPE DOC OPTIONAL)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs TYPE DOC PATTERN "*.in" EXCLUDE)
install(DIRECTORY scripts/batch examples DESTINATION ${CMAKE_INSTALL_DATADIR}/scout USE_SOURCE_PERMISSIONS
        PATTERN build EXCLUDE)

# The component "development": the library, for find_package(scout).
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/scout)
configure_file(cmake/scout-config.cmake.in package/scout-config.cmake @ONLY)
write_basic_package_version_file(package/scout-config-version.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS scout EXPORT scout-targets COMPONENT development INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/scout TYPE INCLUDE COMPONENT development)
install(EXPORT scout-targets NAMESPACE scout:: DESTINATION ${package_folder} COMPONENT development)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_folder} COMPONENT development)
install(FILES cmake/FindOTF2.cmake DESTINATION ${package_folder} COMPONENT development)

include(${CMAKE_CURRENT_LIST_DIR}/install_debian.cmake)
