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
    if(place MATCHES "^(lib|tools)/" AND type MATCHES "^(STATIC|SHARED|INTERFACE)_LIBRARY$")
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

# What is installed is only ever added to. The tile and plan dialects, the passes
# between them and the schedule library above its builder stay free to change.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/kernel-mlir-c TYPE INCLUDE)
set(written
  Conversion/Passes.h Dialect/Kernel/IR/Kernel.h Dialect/Kernel/IR/OperandSpec.h
  Dialect/KnownAttributes.h
  Registration.h Runtime/Bundle.h Runtime/Driver.h Runtime/Executable.h Runtime/Plan.h
  Runtime/Extents.h Runtime/Signature.h Simulator/Simulator.h Target/Compiler.h Target/Export.h
  Target/Pipeline.h Target/Reference.h
  # For an op family in another project.
  Dialect/Kernel/IR/Family.h Dialect/Kernel/IR/Family.td Dialect/Kernel/IR/KernelInterfaces.td
  Dialect/Kernel/IR/LinalgBuilder.h Dialect/KnownAttributes.td Dialect/Tile/IR/Expr.h
  Schedule/Builder.h Schedule/Values.h Support/GpuTarget.h Tools.h)
set(generated Attrs Dialect Enums Interfaces Ops)
list(TRANSFORM generated REPLACE ".+" "Dialect/Kernel/IR/Kernel\\0.h.inc")
foreach(header IN LISTS written generated ITEMS Conversion/Passes.h.inc)
  set(root ${PROJECT_BINARY_DIR})
  if(header IN_LIST written)
    set(root ${PROJECT_SOURCE_DIR})
  endif()
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${root}/include/kernel-mlir/${header}
    DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kernel-mlir/${folder})
endforeach()
install(EXPORT KernelMLIR NAMESPACE KernelMLIR:: FILE KernelMLIRTargets.cmake
  DESTINATION ${package_dir})
write_basic_package_version_file(KernelMLIRConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES cmake/KernelMLIRConfig.cmake cmake/StaticMLIR.cmake
  ${PROJECT_BINARY_DIR}/KernelMLIRConfigVersion.cmake DESTINATION ${package_dir})
