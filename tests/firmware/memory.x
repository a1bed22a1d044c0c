/* Fits QEMU's mps2-an386, and its microbit with the RAM that .cargo/config.toml gives it. */
MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 256K
  RAM : ORIGIN = 0x20000000, LENGTH = 256K
}
