install_at "$PWD/prefix"
meson setup build --pkg-config-path "$PWD/prefix/share/pkgconfig"
meson compile -C build
mv build/app .
