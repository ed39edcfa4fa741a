# What `cmake --install` lays down, and the .tar.gz and .deb that `cpack` makes of it.

include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR})

install(TARGETS gpurepro)
install(DIRECTORY deploy examples scenarios schemas DESTINATION ${data}/gpurepro USE_SOURCE_PERMISSIONS OPTIONAL)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(FILES bench/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/bench OPTIONAL)
install(FILES knowledge/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/knowledge OPTIONAL)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE NOTICES DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)

# The executable writes these from its own table of commands.
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "\" \"" emulator)
if(emulator)
  set(emulator "\"${emulator}\"")
endif()
function(install_generated what name destination)
  set(file ${PROJECT_BINARY_DIR}/generated-${what})
  install(CODE "execute_process(COMMAND ${emulator} \"$<TARGET_FILE:gpurepro>\" generate ${what}
                                OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${file} DESTINATION ${destination} RENAME ${name})
endfunction()
install_generated(man gpurepro.1 ${CMAKE_INSTALL_MANDIR}/man1)
install_generated(bash gpurepro ${data}/bash-completion/completions)
# Debian's zsh reads the second under /usr, and every zsh reads the first under /usr/local.
install_generated(zsh _gpurepro ${data}/zsh/site-functions)
install_generated(zsh _gpurepro ${data}/zsh/vendor-completions)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME gpurepro-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The gpurepro project")
set(CPACK_PACKAGE_DESCRIPTION
    "gpurepro reads a GPU crash log, writes a scenario, and replays it with direct,
verified cuDNN and cuBLAS calls. It needs no CUDA to start or to read a log.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
if(GPUREPRO_GLIBC_FLOOR)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${GPUREPRO_GLIBC_FLOOR})")
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
include(CPack)
