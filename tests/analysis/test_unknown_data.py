"""Mistakes that show although the sizes of the data are not known."""

from tests.analysis.programs import agrees, reports

UNKNOWN = "        import os, random, numpy as np; n = len(os.listdir(os.sep)) + 600\n"


def test_a_crop_at_a_random_place_has_its_length():
    agrees(f"""{UNKNOWN}
        clip = torch.ones(n)  # ?
        start = random.randint(0, n - 64)
        crop = clip[start : start + 64]
        place = np.random.randint(0, n // 8 - 4)
        frames = clip[place * 8 : (place + 4) * 8]
        chosen = torch.ones(5, 3)[np.random.choice(np.arange(5))]
        for first in range(0, n, 64):
            piece = clip[first : first + 64]
        last = piece  # ?
    """)


def test_a_window_at_a_datasets_index_has_its_length():
    reports(f"""{UNKNOWN}
        class Windows(torch.utils.data.Dataset):
            series = torch.ones(n)
            def __len__(self): return n - 24
            def __getitem__(self, index): return self.series[index : index + 24]
        for batch in torch.utils.data.DataLoader(Windows(), 4):
            nn.Linear(12, 1)(batch)  # E: tensor-shape has 24
    """)


def test_targets_that_are_not_shifted_are_longer():
    text = """
        import os
        ids = torch.ones(len(os.listdir("/")), len(os.listdir("/")), dtype=torch.long)  # ?
        logits = nn.Embedding(9, 9)(ids[:, :-1]).flatten(0, 1)  # ?
        loss = F.cross_entropy(logits, ids[:, 1:].flatten())
    """
    agrees(text)
    agrees(text.replace("ids[:, 1:].flatten())", "ids.flatten())  # E: tensor-shape"))


def test_the_width_of_a_layer_is_not_zero():
    text = """
        import os
        actions = len(os.listdir("/"))
        features = torch.ones(4, 50)
        both = torch.cat([features, nn.Linear(50, actions)(features)], 1)  # ?
        value = nn.Linear(50 + actions, 1)(both)
    """
    agrees(text)
    agrees(text.replace("50 + actions, 1)(both)", "50, 1)(both)  # E: tensor-shape has actions+50"))


def test_a_large_vocabulary_gives_ints():
    tensors = reports("""
        numbers = {letter: place for place, letter in enumerate("abcdefghijklmnopqrstuvwxyz")}
        ids = torch.tensor([numbers[letter] for letter in input()])
    """)
    assert tensors["ids"] == "int64[_]"


def test_a_vocabulary_of_unknown_words_gives_ints():
    tensors = reports("""
        words = input().split()
        numbers = {word: place for place, word in enumerate(words)}
        ids = torch.tensor([numbers.get(word, 0) for word in words])
        framed = torch.LongTensor([1, *torch.load(input())])
        numbers[input()] = [1, 2]
        mixed = torch.LongTensor([numbers[word] for word in words])
    """)
    assert [tensors[name] for name in ("ids", "framed", "mixed")] == ["int64[_]", "int64[_]", "int64[_, ...]"]


def test_a_spectrogram_is_followed_past_an_old_call_of_stft():
    reports("""
        from scipy.io import wavfile
        audio = torch.FloatTensor(wavfile.read(input())[1])[None]
        audio = audio[:, :8192] if audio.size(1) > 8192 else F.pad(audio, (0, 8192 - audio.size(1)))
        audio = F.pad(audio.unsqueeze(1), (384, 384), mode="reflect").squeeze(1)
        pairs = torch.stft(audio, 1024, 256, center=False)  # E: tensor-dtype needs return_complex
        nn.Conv1d(80, 8, 1)(pairs.pow(2).sum(-1).squeeze())  # E: tensor-shape has 513
    """)


def test_a_step_counter_guards_against_nothing():
    reports("""
        class Trainer:
            def __init__(self):
                self.step, self.net = 0, nn.Linear(3, 1)
            def run(self):
                while self.step < 1e6:
                    if self.step >= 5000:
                        self.net(torch.ones(2, 3).double())  # E: tensor-dtype
                    self.step += 1
        Trainer().run()
    """)


def test_a_loop_over_one_of_two_tensors_gives_rows():
    reports("""
        for row in torch.ones(2, 3) if input() else torch.ones(4, 3):
            row.view(2)  # E: tensor-shape
    """)


def test_a_table_of_positions_keeps_the_length_of_a_sequence():
    text = """
        import os
        ids = torch.ones(4, len(os.listdir("/")), dtype=torch.long)  # ?
        x = nn.Embedding(9, 9)(ids[:, :-1])  # ?
        x = x + torch.ones(1, 500, 9)[:, : x.size(1)]  # ?
        loss = F.cross_entropy(x.transpose(1, 2), ids[:, 1:])
    """
    agrees(text)
    agrees(text.replace("ids[:, 1:])", "ids)  # E: tensor-shape"))


def test_a_list_that_a_long_loop_fills_has_a_length():
    agrees("""
        import itertools
        boxes, many, steps = [], [], [8, 16]
        for side in (38, 19):
            for i in range(side):
                for j in range(side):
                    boxes += [i, j, 0.5, 0.5]
        anchors = torch.Tensor(boxes).view(-1, 4)
        for k, side in enumerate((40, 30)):
            for i, j in itertools.product(range(side), repeat=2):
                many += [i / steps[k]] * 8
        priors = torch.Tensor(many).view(-1, 4)
        odd = []
        for i in range(5000):
            if i % 2:
                odd.append(i)
        some = torch.tensor(odd)  # ?
    """)


def test_a_list_is_as_long_as_what_it_was_filled_from():
    reports(f"""{UNKNOWN}
        x, rows = torch.ones(n, 3), [torch.ones(3)]
        for row in x:
            rows.append(row * 2)
        torch.stack(rows) + x  # E: tensor-shape
    """)
