# The `sdk` component: libraries, headers, tools and find_package(KernelMLIR).

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/KernelMLIR)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME sdk)
add_custom_target(kernel-sdk)

get_property(folders DIRECTORY PROPERTY SUBDIRECTORIES)
foreach(folder IN LISTS folders)
  file(RELATIVE_PATH place ${PROJECT_SOURCE_DIR} ${folder})
  get_property(targets DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(place MATCHES "^lib/" AND type MATCHES "^(STATIC|SHARED|INTERFACE)_LIBRARY$")
      install(TARGETS ${target} EXPORT KernelMLIR
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    elseif(place MATCHES "^tools/" AND type MATCHES "EXECUTABLE|MODULE_LIBRARY")
      install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
    else()
      continue()
    endif()
    add_dependencies(kernel-sdk ${target})
  endforeach()
endforeach()

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ ${PROJECT_BINARY_DIR}/include/
  TYPE INCLUDE FILES_MATCHING PATTERN *.h PATTERN *.td PATTERN *.h.inc)
install(EXPORT KernelMLIR NAMESPACE KernelMLIR:: FILE KernelMLIRTargets.cmake
  DESTINATION ${package_dir})
write_basic_package_version_file(KernelMLIRConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES cmake/KernelMLIRConfig.cmake cmake/StaticMLIR.cmake
  ${PROJECT_BINARY_DIR}/KernelMLIRConfigVersion.cmake DESTINATION ${package_dir})
