import json


async def test_a_new_user_builds_working_settings_from_the_command_line(bot, telegram, model):
    assert (await bot.run("config", "init"))[0] == 0
    code, out, _ = await bot.run("config", "set", "model.name", model.name)
    assert code == 0 and "model.base_url is needed" in out
    code, _, err = await bot.run("config", "check")
    assert code == 2 and "model.base_url" in err
    assert (await bot.run("config", "set", "model.base_url", model.url))[0] == 0
    secret = await bot.run("config", "set", "telegram.token", "-", typed=f"{telegram.token}\r\n")
    assert secret == (0, "telegram.token is set.\n", "")
    assert (await bot.run("config", "set", "telegram.allowed_chats", "-1001,-1002"))[0] == 0
    assert (await bot.run("config", "unset", "model"))[0] == 0
    assert (await bot.run("config", "check"))[0] == 0
    shown = json.loads((await bot.run("config", "show", "--json"))[1])
    assert (shown["model"], shown["telegram"]["allowed_chats"]) == (None, ["-1001", "-1002"])
    text = (bot.folder / "config.toml").read_text()
    assert f'token = "{telegram.token}"' in text and "## Transcribes" in text


async def test_slips_of_the_hand_change_nothing_and_echo_no_secret(bot, telegram):
    bot.configure()
    before = (bot.folder / "config.toml").read_text()
    for arguments in (
        ["set", "telegram.token", "=", telegram.token],
        ["set", "telegram.token", "-"],
        ["set", f"telegram.token={telegram.token}"],
        ["init"],
    ):
        code, out, err = await bot.run("config", *arguments)
        assert code == 2 and "opens-nothing" not in out + err
    assert (bot.folder / "config.toml").read_text() == before
