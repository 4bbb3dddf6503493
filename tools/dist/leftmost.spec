# SPDX-License-Identifier: Apache-2.0
# It wraps what tools/dist/pack has built, so rpm must neither build nor strip.
%global __os_install_post %{nil}
%global _build_id_links none
%global _build_name_fmt %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm
%global _binary_payload w6.gzdio

Name: leftmost
Version: %{leftmost_version}
Release: 1
Summary: A fair, locality-aware cluster scheduler
License: Apache-2.0 AND LGPL-2.1-or-later AND BSD-2-Clause AND BSD-3-Clause AND MIT
AutoReqProv: no
Requires: glibc >= %{glibc}, libstdc++, libexpat.so.1()(64bit), libz.so.1()(64bit), liblzma.so.5()(64bit)

%description
The scheduler for Hadoop YARN's ResourceManager as a jar, the leftmostd service,
and the leftmost command, which checks, simulates, watches and tunes them.

%install
mkdir -p %{buildroot}
cp -a %{tree} %{buildroot}/usr

%files
/usr/bin/*
/usr/lib/leftmost
/usr/lib/systemd/system/*
/usr/share/doc/leftmost
/usr/share/java/*
/usr/share/man/man*/*
