# Each folder may include only those that it names in its own CMakeLists.txt, which come before it.
foreach(folder IN ITEMS launch support language planning results backend workers tune report export
                        import capture cli api)
  add_subdirectory(${folder})
endforeach()
