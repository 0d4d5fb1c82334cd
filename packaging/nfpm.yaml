# package.sh sets the variables.
name: lull
arch: ${ARCH}
version: ${VERSION}
version_schema: none
section: admin
priority: optional
maintainer: The Lull project
license: MIT
description: |
  explain where the throughput of an I/O workload went
  Lull runs or watches a workload, attributes lost throughput to idle time,
  copy routines, getpages paths and other causes, and writes pprof profiles.
contents:
  - src: ${STAGE}/usr
    dst: /usr
    type: tree
    expand: true
scripts:
  postinstall: packaging/postinst
  preremove: packaging/prerm
