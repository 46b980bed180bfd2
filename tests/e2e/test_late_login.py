import asyncio

from tests.standins.desktop import VirtualDesktop


async def test_it_serves_before_any_login_and_then_uses_the_display(bot, telegram, tmp_path):
    await bot.start()
    await bot.ask("/screen", "no desktop to use")
    screen = VirtualDesktop(tmp_path)
    await asyncio.to_thread(screen.__enter__)
    try:
        await bot.ask("/sh echo at $DISPLAY, $XDG_SESSION_TYPE", f"at {screen.env['DISPLAY']}, x11")
        telegram.say("/screen")
        await telegram.expect("", kind="photo")
    finally:
        screen.__exit__()
