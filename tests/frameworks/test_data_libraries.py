"""Libraries that load and prepare data."""

import pytest

from tests.analysis.programs import reports
from tests.frameworks.beside import beside


def test_opencv(tmp_path):
    beside(
        "cv2",
        f"""
        import cv2, numpy as np
        cv2.imwrite(r"{tmp_path}/a.png", np.zeros((5, 7, 4), np.uint8))
        image = cv2.imread(r"{tmp_path}/a.png")
        read = torch.from_numpy(image)  # ?
        small = cv2.resize(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), (4, 2), interpolation=cv2.INTER_AREA)
        resized = torch.from_numpy(cv2.flip(small, 1))
        gray = torch.from_numpy(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY))
        dropped = torch.from_numpy(cv2.resize(np.zeros((3, 3, 1), np.float32), (4, 2)))
        padded = torch.from_numpy(cv2.copyMakeBorder(small, 1, 2, 3, 4, cv2.BORDER_CONSTANT))
        nn.Conv2d(3, 4, 1)(resized[None].float())  # E: tensor-shape
    """,
    )


def test_albumentations(monkeypatch):
    monkeypatch.setenv("NO_ALBUMENTATIONS_UPDATE", "1")
    beside(
        "albumentations",
        """
        import albumentations as A, numpy as np
        from albumentations.pytorch import ToTensorV2
        noise = A.OneOf([A.Blur(), A.GaussNoise()], p=0.5)
        steps = [A.SmallestMaxSize(12), A.RandomCrop(8, 6), A.HorizontalFlip(p=0.5), noise, A.Normalize()]
        photo = np.zeros((20, 30, 3), "uint8")
        out = A.Compose([*steps, ToTensorV2()])(image=photo, mask=photo[:, :, 0])
        image, mask = out["image"], out["mask"]
    """,
    )


def test_torchaudio():
    beside(
        "torchaudio",
        """
        import torchaudio.transforms as T
        sound = T.Resample(44100, 16000)(torch.rand(2, 5000))
        power = T.Spectrogram(256, center=False)(sound)
        mel = T.AmplitudeToDB()(T.MelSpectrogram(16000, 512, hop_length=100, n_mels=20)(sound))
        masked = T.TimeMasking(3)(mel)
        cepstrum = T.MFCC(n_mfcc=13, melkwargs={"n_mels": 23})(sound)
    """,
    )


def test_librosa_and_soundfile(tmp_path):
    beside(
        "librosa",
        f"""
        import librosa, soundfile, numpy as np
        sound = np.ones(3000, np.float32)
        soundfile.write(r"{tmp_path}/a.wav", sound, 8000)
        loaded = torch.from_numpy(librosa.load(r"{tmp_path}/a.wav", sr=None)[0])  # ?
        read = torch.from_numpy(soundfile.read(r"{tmp_path}/a.wav")[0])  # ?
        bank = torch.from_numpy(librosa.filters.mel(sr=8000, n_fft=256, n_mels=10))
        spectrum = torch.from_numpy(librosa.stft(sound, n_fft=256))  # ?
        mel = librosa.feature.melspectrogram(y=sound, n_fft=256, hop_length=100, n_mels=10)
        decibels = torch.from_numpy(librosa.power_to_db(mel))
        cepstrum = torch.from_numpy(librosa.feature.mfcc(y=sound, n_mfcc=13))
        nn.Linear(1, 1)(read[:, None])  # E: tensor-dtype
    """,
    )


def test_scikit_learn():
    beside(
        "sklearn",
        """
        from sklearn import datasets, model_selection, preprocessing
        x, y = datasets.load_iris(return_X_y=True)
        wine = torch.tensor(datasets.load_wine().data)
        cancer = torch.tensor(datasets.load_breast_cancer().data)
        digits = torch.tensor(datasets.load_digits()["data"])
        diabetes = torch.tensor(datasets.load_diabetes().target)
        moons = torch.tensor(datasets.make_moons(10)[0])
        narrow = torch.tensor(preprocessing.MinMaxScaler().fit_transform(x.astype("float32")))
        labels = torch.tensor(preprocessing.LabelEncoder().fit_transform(["a", "b"]))
        train, test, *_ = model_selection.train_test_split(x, y)
        scaled = torch.tensor(preprocessing.StandardScaler().fit(train).transform(test))  # ?
        nn.Linear(4, 3)(scaled)  # E: tensor-dtype
    """,
    )


@pytest.mark.parametrize(
    "name", ["CartPole-v1", "MountainCar-v0", "MountainCarContinuous-v0", "Acrobot-v1", "Pendulum-v1"]
)
def test_gymnasium(name):
    beside(
        "gymnasium",
        f"""
        import gymnasium as gym
        env = gym.wrappers.RecordEpisodeStatistics(gym.make("{name}"))
        first, info = env.reset()
        second, reward, ended, cut, info = env.step(env.action_space.sample())
        observed = torch.stack([torch.tensor(first), torch.tensor(second)])
        actions = torch.empty(env.action_space.shape or int(env.action_space.n))
        several = gym.vector.SyncVectorEnv([lambda: gym.make("{name}")] * 3)
        batch = torch.tensor(several.reset()[0])
    """,
    )


def test_gym_is_taken_for_the_release_that_the_program_is_written_for():
    reports("""
        import gym
        env = gym.make("CartPole-v0")
        nn.Linear(3, 2)(torch.FloatTensor(env.reset()))  # E: tensor-shape
        state, reward, done, info = env.step(0)
    """)


def test_a_table_that_is_not_found_is_never_float32_and_may_hold_text():
    reports("""
        import pandas as pd
        table = pd.read_csv("absent.csv").dropna()
        nn.Linear(2, 1)(torch.tensor(table[["a", "b"]].values))  # E: tensor-dtype
        nn.Linear(3, 1)(torch.tensor(table[["a", "b"]].values.astype("float32")))  # E: tensor-shape
        table.values[0, 0].split()
        table["a"] = table["a"].astype("float32")
        nn.Linear(1, 1)(torch.tensor(table[["a"]].values))
    """)


def test_a_table_that_is_not_found_stays_wide_through_a_dataset():
    reports("""
        import pandas as pd
        rows = pd.read_csv("absent.csv").fillna(0).iloc[:, :-1].values
        nn.Linear(2, 1)(torch.tensor((rows - rows.mean(0)) / rows.std(0)))  # E: tensor-dtype
        class Rows(torch.utils.data.Dataset):
            def __len__(self): return len(rows)
            def __getitem__(self, index): return rows[index]
        for batch in torch.utils.data.DataLoader(Rows(), 4):
            nn.Linear(2, 1)(batch)  # E: tensor-dtype
    """)


def test_the_batches_of_an_unknown_dataset_are_on_the_cpu():
    reports("""
        import unseen
        model = nn.Linear(2, 1).cuda()
        for x, y in torch.utils.data.DataLoader(unseen.dataset(), 4):
            model(y.cuda())
            model(x)  # E: tensor-device
    """)


@pytest.mark.parametrize(
    "call",
    [
        "plt.imshow(out.detach().permute(1, 2, 0)), plt.plot([0, 1], out.detach()[0, 0, :2], 'r-')",
        "plt.imshow(out[0])  # E: tensor-grad",
        "plt.plot([out.sum(), out.sum()])  # E: tensor-grad",
        "plt.imshow(out.detach())  # E: tensor-shape but got [3, 8, 8]",
    ],
)
def test_matplotlib_draws_arrays(call):
    beside(
        "matplotlib",
        f"""
        import matplotlib
        matplotlib.use("agg")
        import matplotlib.pyplot as plt
        out = torch.ones(3, 8, 8, requires_grad=True)
        {call}
    """,
    )


@pytest.mark.parametrize(
    "call",
    [
        "metrics.r2_score(targets, out.detach()), metrics.roc_auc_score([0, 1, 0, 1], y_score=out.tolist())",
        "metrics.mean_squared_error(targets, out)  # E: tensor-grad",
        "metrics.accuracy_score(targets[1:], out.detach())  # E: tensor-shape as many predictions",
    ],
)
def test_scikit_learns_metrics_take_arrays(call):
    beside(
        "sklearn",
        f"""
        from sklearn import metrics
        targets, out = torch.ones(4), torch.ones(4, requires_grad=True)
        {call}
    """,
    )
