/* SPDX-License-Identifier: MIT */
/* Firmware that traps immediately. */
int main(void)
{
    __builtin_trap();
}
