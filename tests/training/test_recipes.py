import subprocess
import sys

import pytest
from training_helpers import ROOT

from skipbo_env import Rules, SkipBoError
from skipbo_train.ppo import Settings
from skipbo_train.run.recipe import parse_settings, read_recipe, shipped_recipes

CLEAN = 'steps = 1000000\nreward = "win"\nactor = [8, 8]\n[rules]\ndeck = "two_decks"\n'
TYPED = """# café
Algorithm = "PPO"
STEPS = "1e6"
reward = " Win "
actor = ["8", 8.0]

[Rules]
Deck = "Two-Decks"
"""


def written(folder, text, encoding="utf-8"):
    path = folder / "my récipe.toml"
    path.write_text(text, encoding, newline="\r\n")
    return path


@pytest.mark.parametrize("name", ["quick", "baseline", "selfplay", "multiplayer"])
def test_a_shipped_recipe_is_found_by_name_and_is_valid(name):
    assert shipped_recipes()[name].samefile(ROOT / "configs" / f"{name}.toml")
    assert read_recipe(f" {name.title()} ") == read_recipe(ROOT / "configs" / f"{name}.toml")


def test_the_defaults_are_those_of_quick():
    quick, defaults = read_recipe("quick"), Settings()
    for key in set(Settings.model_fields) - {"steps", "checkpoint_every", "rules", "evaluation"}:
        assert getattr(quick, key) == getattr(defaults, key)


def test_multiplayer_covers_two_to_six_players():
    assert {rules.players for rules in read_recipe("multiplayer").all_rules()} == {2, 3, 4, 5, 6}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_recipe_as_people_type_it_equals_the_clean_one(tmp_path, encoding):
    clean = read_recipe(written(tmp_path, CLEAN))
    assert read_recipe(written(tmp_path, TYPED, encoding)) == clean


def test_set_takes_names_numbers_lists_and_tables():
    texts = [
        *("Steps = 1_000", "learning-rate=1e-3", "actor=8,4", "pad_seats=True"),
        *("opponents={greedy=2, Current=1}", "rules.players=3"),
        "evaluation.opponents=random, champion(level=1, x=2)",
    ]
    recipe = read_recipe("quick", parse_settings(texts))
    assert (recipe.steps, recipe.learning_rate, recipe.actor) == (1000, 0.001, [8, 4])
    assert recipe.pad_seats is True
    assert recipe.opponents == {"greedy": 2, "current": 1}
    assert recipe.all_rules() == [Rules(players=3)]
    assert recipe.evaluation.opponents == ["random", "champion(level=1, x=2)"]


def test_an_opponent_that_is_listed_twice_has_two_shares():
    recipe = read_recipe("quick", {"opponents": "greedy,random,greedy"})
    assert recipe.opponents == {"greedy": 2, "random": 1}


def test_arguments_that_a_run_could_not_store_are_refused():
    with pytest.raises(SkipBoError, match="only what TOML holds"):
        read_recipe("quick", {"policy_kwargs": {"activation_fn": abs}})


def test_overrides_may_be_nested_or_hold_rules():
    assert read_recipe("quick", {"rules": Rules(4)}).all_rules() == [Rules(4)]
    recipe = read_recipe("selfplay", {"evaluation": {"games": 7}})
    assert (recipe.evaluation.games, recipe.evaluation.opponents) == (7, ["greedy", "planner"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("learning_rat = 1", "unknown key 'learning_rat'; did you mean 'learning_rate'"),
        ("[rules]\nplayrs = 3", "did you mean 'rules.players'"),
        ("[evaluation]\nsteps = 3", r"did you mean 'steps'\? Put it above every \[heading\]"),
        ("players = 3", "did you mean 'rules.players'"),
        ("steps = 1\nSteps = 2", "steps is set twice"),
        ("steps = 1.5", "steps should be a whole number, not 1.5"),
        ("steps = true", "steps should be a whole number"),
        ("steps = 0", "steps should be greater than or equal to 1"),
        ("gamma = nan", "gamma should be a finite number"),
        ('reward = "wins"', "did you mean 'win'"),
        ('algorithm = "dqn"', "use one of: ppo, value"),
        ('observation = "planes"', "set policy=mlp"),
        ("opponents = []", "opponents needs an agent"),
        ("rules = 3", "rules is a table"),
        ("[rules]\nplayers = 6\nstock_size = 30", "use stock_size <= 22"),
        ("tables = [{playrs = 3}]", "did you mean 'players'"),
        ("n_steps = 1e9", "n_envs \\* n_steps must be"),
        ("n_envs = 1\nn_steps = 9\nbatch_size = 4", "a last batch of one step"),
        ("# nothing", "the file sets nothing"),
        ("version = 2\nnew_key = 1", "upgrade skipbo"),
    ],
)
def test_a_mistake_is_refused_with_the_file_and_the_fix(tmp_path, text, message):
    with pytest.raises(SkipBoError, match=f"récipe.toml.*{message}"):
        read_recipe(written(tmp_path, text))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["quik"], "did you mean 'quick'"),
        (["gone.toml"], "there is no file gone.toml"),
        (["quick", "--set", "gama=0.9"], "--set: unknown key 'gama'; did you mean 'gamma'"),
        (["quick", "--set", "steps"], "--set takes key=value"),
        (["quick", "--set", "seed=1", "--seed", "2"], "keep one"),
        (["quick", "--set", "opponents=gredy"], "did you mean 'greedy'"),
        (["quick", "--set", "evaluation.opponents=gredy"], "did you mean 'greedy'"),
        (["quick", "--device", "gpu"], "can't use the device 'gpu'"),
        (["quick", "--scheduler", "tcp://127.0.0.1:1"], "uses one machine"),
    ],
)
def test_the_command_explains_a_mistake_and_makes_no_folder(skipbo, tmp_path, arguments, message):
    outcome = skipbo("train", *arguments, "--out", tmp_path / "run")
    assert outcome.status == 1
    assert message in outcome.stderr
    assert not (tmp_path / "run").exists()


def test_recipes_and_the_shipped_agent_need_no_torch():
    code = """
import sys, skipbo_agents, skipbo_env, skipbo_train
skipbo_train.run.recipe.read_recipe("selfplay")
skipbo_agents.load("ppo").act(skipbo_env.Game(seed=0).view(0))
sys.exit("torch" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
